package api

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/api/wire"
	"anlyond/internal/invocations"
	"anlyond/internal/limits"
)

func (a *API) CreatePreview(ctx context.Context, r wire.CreatePreviewRequestObject) (wire.CreatePreviewResponseObject, error) {
	x := exchangeOf(ctx)
	answer, replay, err := previewAnswer(a.Invocations.Preview(ctx, x.caller, invocations.Proposal{
		Action: r.Ref, Input: r.Body.Input, Seconds: r.Body.TTLSeconds, IdempotencyKey: x.idempotencyKey,
	}))
	return wire.CreatePreview201JSONResponse{Body: answer, Headers: wire.CreatePreview201ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) RefreshPreview(ctx context.Context, r wire.RefreshPreviewRequestObject) (wire.RefreshPreviewResponseObject, error) {
	x := exchangeOf(ctx)
	answer, replay, err := previewAnswer(a.Invocations.RefreshPreview(ctx, x.caller, x.idempotencyKey, r.ID, r.Body.TTLSeconds))
	return wire.RefreshPreview201JSONResponse{Body: answer, Headers: wire.RefreshPreview201ResponseHeaders{XIdempotentReplay: replay}}, err
}

func (a *API) GetPreview(ctx context.Context, r wire.GetPreviewRequestObject) (wire.GetPreviewResponseObject, error) {
	answer, _, err := previewAnswer(a.Invocations.GetPreview(ctx, CallerOf(ctx), r.ID))
	return wire.GetPreview200JSONResponse(answer), err
}

func previewAnswer(preview *invocations.Preview, err error) (answer wire.PreviewAnswer, replay *string, _ error) {
	if err != nil {
		return answer, nil, err
	}
	return wire.PreviewAnswer{Success: true, Data: wirePreview(preview)}, replayHeader(preview.Repeat, "true"), nil
}

func wirePreview(p *invocations.Preview) *wire.Preview {
	if p == nil {
		return nil
	}
	shown := &wire.Preview{
		ID:                 p.ID,
		Action:             wire.PreviewAction{ID: p.ActionID, Name: p.ActionName, VersionID: p.ActionVersionID},
		Adapter:            wireAdapterOf(p.Adapter),
		Environment:        wire.PreviewEnvironment{ID: p.Environment.ID, Name: p.Environment.Slug, Kind: p.Environment.Kind},
		Target:             wireTarget(p.Target),
		Request:            p.Request,
		Impact:             wireImpact(p.Impact),
		Blocks:             wireBlocks(p),
		Capabilities:       wireCapabilities(p.Profile),
		Allowances:         present(p.Outlook.Allowances, wireAllowance),
		RequestDigest:      hex.EncodeToString(p.RequestDigest),
		BindingDigest:      p.BindingDigest(),
		Supersedes:         p.Supersedes,
		EffectID:           orNull(invocations.EffectID(valueOr(p.InvocationID, ""))),
		Expired:            !time.Now().Before(p.ExpiresAt),
		ExpiresAt:          p.ExpiresAt,
		EvidenceObservedAt: p.CreatedAt,
		CreatedAt:          p.CreatedAt,
	}
	if why := p.Outlook.Unbounded; why != "" {
		shown.Allowances = []wire.Allowance{{Blocked: new(true), Reason: new("impact_unbounded"), Message: &why}}
	}
	return shown
}

func wireAllowance(f *limits.Forecast) wire.Allowance {
	return wire.Allowance{
		LimitID: &f.LimitID, Name: &f.Name, Dimension: &f.Dimension, Currency: orNull(f.Currency), Unit: new(cmp.Or(f.Currency, f.Dimension)),
		Period: new(string(f.Period)), Subject: orNull(f.Subject), Limit: &f.Amount, Consumed: &f.Consumed, Reserved: new(f.InFlight + f.InDoubt),
		UnknownExposure: &f.InDoubt, Available: &f.Available, Requested: &f.Takes, Sufficient: f.Leaves() >= 0,
	}
}

// wireBlocks lays a preview out for a client that knows nothing of its adapter.
func wireBlocks(p *invocations.Preview) []wire.Block {
	fields := func(title string, facts []adapters.Fact) wire.Block {
		return wire.Block{Type: wire.BlockTypeFields, Title: title, Fields: new(wireFacts(facts))}
	}
	request := p.Facts
	gjson.ParseBytes(p.Request).ForEach(func(name, value gjson.Result) bool {
		if slices.ContainsFunc(p.Profile.Fields, func(f adapters.Field) bool { return f.Name == name.Str && f.Kind == adapters.Files }) {
			value = value.Get("#.filename")
		}
		request = append(request, adapters.Fact{Label: name.Str, Value: value.String()})
		return true
	})
	limitations := []wire.Limitation{{Kind: "freshness", Text: "No provider was asked, and nothing is reserved."}}
	for _, lacking := range p.Profile.Unsupported {
		limitations = append(limitations, wire.Limitation{Kind: "unsupported", Text: lacking})
	}
	return []wire.Block{
		fields("Target", []adapters.Fact{{Label: "What", Value: p.Target.Title}, {Label: "To", Value: p.Target.Audience}}),
		fields("Request", request),
		{Type: wire.BlockTypeImpact, Title: "Impact", Quantities: new(wireImpact(p.Impact))},
		{Type: wire.BlockTypeLimitations, Title: "Limitations", Items: &limitations},
	}
}

package api

import (
	"cmp"
	"context"
	"time"

	"anlyond/internal/adapters"
	"anlyond/internal/api/wire"
	"anlyond/internal/invocations"
	"anlyond/internal/limits"
	"anlyond/internal/receipts"
)

func (a *API) ListEffects(ctx context.Context, r wire.ListEffectsRequestObject) (wire.ListEffectsResponseObject, error) {
	p := r.Params
	page, err := pageOf(p.Limit, p.Offset)
	if err := cmp.Or(err, checkWord("stage", p.Stage), checkWord("outcome", p.Outcome), checkWord("grade", p.Grade)); err != nil {
		return nil, err
	}
	rows, total, err := a.Invocations.List(ctx, CallerOf(ctx), invocations.Filter{
		Action:     valueOr(p.Action, ""),
		Unresolved: valueOr(p.Unresolved, false),
		View: invocations.View{
			Stage: string(valueOr(p.Stage, "")), Outcome: string(valueOr(p.Outcome, "")), Grade: receipts.Grade(valueOr(p.Grade, "")),
		},
	}, page)
	return wire.ListEffects200JSONResponse{Success: true, Data: present(rows, wireEffect), Pagination: pagination(page, total)}, err
}

func (a *API) GetEffect(ctx context.Context, r wire.GetEffectRequestObject) (wire.GetEffectResponseObject, error) {
	answer, err := effectAnswer(a.Invocations.Effect(ctx, CallerOf(ctx), r.ID))
	return wire.GetEffect200JSONResponse(answer), err
}

func effectAnswer(effect invocations.Effect, err error) (wire.EffectAnswer, error) {
	if err != nil {
		return wire.EffectAnswer{}, err
	}
	return wire.EffectAnswer{Success: true, Data: wire.EffectDetail{
		Effect:       wireEffect(effect.Invocation),
		Request:      effect.Request,
		Context:      effect.Context,
		Preview:      wirePreview(effect.Preview),
		Review:       wireFacts(effect.Facts),
		Attempts:     wireAttempts(effect.Invocation),
		Evidence:     present(effect.Evidence, wireEvidence),
		Reservations: present(effect.Holds, func(hold *limits.Hold) wire.Reservation { return wireReservation(effect, hold) }),
		Capabilities: wireCapabilities(effect.Profile),
	}}, nil
}

func wireEffect(inv *invocations.Invocation) wire.Effect {
	view := inv.State.View()
	shown := wire.Effect{
		ID:                inv.EffectID(),
		InvocationID:      inv.ID,
		OperationKey:      inv.OperationKey,
		EnvironmentID:     inv.EnvironmentID,
		Action:            wire.EffectAction{Name: inv.ActionName, VersionID: inv.ActionVersionID},
		Adapter:           wireAdapterOf(inv.Adapter),
		Stage:             wire.Stage(view.Stage),
		Outcome:           wire.Outcome(view.Outcome),
		PartialEffect:     "none",
		Grade:             wire.Grade(view.Grade),
		Delivery:          orNull(string(inv.Delivery)),
		Guidance:          inv.Guidance(),
		Verification:      wire.Verification(inv.Verification()),
		ProviderReference: orNull(valueOr(inv.ProviderReference, "")),
		Target:            wireTarget(inv.Target),
		Impact:            wireImpact(inv.Impact),
		PreviewID:         orNull(inv.Lineage.PreviewID),
		DependsOn: present(inv.Lineage.DependsOn, func(d *invocations.Dependency) wire.Dependency {
			return wire.Dependency{EffectID: invocations.EffectID(d.ID), Outcome: wire.Ruling(d.Outcome)}
		}),
		Compensates:        orNull(invocations.EffectID(inv.Lineage.Compensates)),
		ApprovalID:         inv.ApprovalID,
		BindingDigest:      inv.BindingDigest(),
		UnresolvedExposure: inv.State.Unresolved(),
		Reconciliation:     wire.Reconciliation{Attempts: inv.Lookups, Exhausted: inv.LookupsExhausted()},
		CreatedAt:          inv.CreatedAt,
		OutcomeAt:          inv.CompletedAt,
		UpdatedAt:          inv.UpdatedAt,
	}
	if shown.Stage == wire.StageRejected {
		shown.RejectionReason = &inv.Reason
	}
	if inv.Recovery.LookingSince != nil {
		shown.Reconciliation.NextAt = inv.DueAt
	}
	if len(inv.Attempts) > 0 {
		shown.FirstDispatchedAt = &inv.Attempts[0].StartedAt
	}
	return shown
}

func wireAdapterOf(adapterType string) wire.EffectAdapter {
	return wire.EffectAdapter{Type: adapterType, Version: "1"}
}

func wireTarget(target adapters.Target) wire.Target {
	return wire.Target{
		Account: target.Account, ResourceType: target.ResourceType, ResourceID: target.ResourceID, ResourceKey: target.ResourceKey,
		Display: map[string]string{"What": target.Title, "To": target.Audience},
	}
}

func wireImpact(impact []adapters.Quantity) (all []wire.Quantity) {
	for _, q := range impact {
		shown := wire.Quantity{Dimension: q.Dimension, Currency: orNull(q.Currency), Amount: q.Amount, Bound: wire.QuantityBoundExact}
		if q.AtMost {
			shown.Bound = wire.QuantityBoundUpperBound
		}
		if !q.Uncounted {
			all = append(all, shown)
		}
	}
	return all
}

func wireFacts(facts []adapters.Fact) []wire.Fact {
	return present(facts, func(f *adapters.Fact) wire.Fact { return wire.Fact(*f) })
}

func wireAttempts(inv *invocations.Invocation) []wire.Attempt {
	all := make([]wire.Attempt, len(inv.Attempts))
	for i, attempt := range inv.Attempts {
		status := wire.AttemptStatusAbandoned
		if attempt.FinishedAt != nil {
			status = wire.AttemptStatusCompleted
		} else if i == len(all)-1 && (inv.State == invocations.Sending || inv.ReplayInFlight(time.Now())) {
			status = wire.AttemptStatusStarted
		}
		all[i] = wire.Attempt{
			Number: i + 1, Kind: cmp.Or(wire.AttemptKind(attempt.Kind), wire.AttemptKindDispatch), Status: status, StartedAt: attempt.StartedAt, FinishedAt: attempt.FinishedAt,
			ObservedOutcome: orNull(attempt.ObservedOutcome()), Error: orNull(attempt.Error),
		}
	}
	return all
}

func wireEvidence(e *receipts.Evidence) wire.Evidence {
	shown := wire.Evidence{
		ID: e.ID, Source: wire.EvidenceSource(e.Source), ImpliedOutcome: orNull(e.ImpliedOutcome), Summary: e.Summary,
		Details: e.Details, Actor: wireActor(e.Actor), ObservedAt: e.ObservedAt, RecordedAt: e.RecordedAt,
	}
	if e.ProviderID != "" {
		shown.ProviderIds = map[string]string{"id": e.ProviderID}
	}
	return shown
}

func wireReservation(effect invocations.Effect, hold *limits.Hold) wire.Reservation {
	limit, attempt := effect.Limits[hold.LimitID], effect.LastAttempt()
	shown := wire.Reservation{
		LimitID: limit.ID, Name: limit.Name, Dimension: limit.Dimension, Currency: limit.Currency,
		Period: hold.PeriodKey, Subject: orNull(hold.Subject), Amount: hold.Amount,
		State: wire.ReservationStateReserved, CreatedAt: attempt.StartedAt,
	}
	switch effect.State.Standing() {
	case limits.InFlight:
		if shown.Exposure = new("dispatching"); effect.State == invocations.ProviderPending {
			shown.Exposure = new("pending")
		}
	case limits.InDoubt:
		shown.Exposure = new("unknown")
	case limits.Consumed:
		shown.State, shown.Settled, shown.FinishedAt = wire.ReservationStateSettled, hold.Amount, attempt.FinishedAt
	case limits.Released:
		shown.State, shown.Released, shown.FinishedAt = wire.ReservationStateReleased, hold.Amount, attempt.FinishedAt
	}
	return shown
}

func wireCapabilities(profile *adapters.Profile) wire.Capabilities {
	lacking := wire.Capability{Description: "Not supported."}
	shown := wire.Capabilities{
		Idempotency: lacking, ConditionalMutation: lacking, AsynchronousCompletion: lacking,
		Compensation: lacking, SameKeyReplay: lacking, Reversible: lacking,
		OutcomeLookup: wire.Capability{Supported: profile.Lookup != "", Description: cmp.Or(profile.Lookup, lacking.Description)},
		Unsupported:   profile.Unsupported, ImpactDimensions: profile.Dimensions,
	}
	if profile.Completion > 0 {
		shown.AsynchronousCompletion = wire.Capability{Supported: true, Description: "A write that the provider has not finished is followed to its end."}
	}
	if invocations.ReplayWindow(profile.KeyRetention) > 0 {
		shown.Idempotency = wire.Capability{
			Supported: true, Description: "The provider also catches a repeat.", RetentionSeconds: new(int(profile.KeyRetention.Seconds())),
		}
		shown.SameKeyReplay = wire.Capability{
			Supported: true, Description: "An operator may write again while the provider remembers the key.",
			WindowSeconds: new(int(invocations.ReplayWindow(profile.KeyRetention).Seconds())),
		}
	}
	return shown
}

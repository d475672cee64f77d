package invocations

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"anlyond/internal/adapters"
	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/receipts"
)

// A provider gives up on its webhook after about 15 s.
const noticePatience = 10 * time.Second

// Hear takes a provider's webhook. One about a write that is not this
// environment's is ignored, since an account's other mail is reported too.
func (s *Service) Hear(ctx context.Context, environment uuid.UUID, hook adapters.Hook, header map[string][]string, body []byte) error {
	keyring, err := s.Vault.Keyring(ctx, environment)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(keyring.Named(hook.SecretPrefix), func(secret *egress.Credential) bool { return hook.Signed(secret, header, body) }) {
		return problem.New(problem.Unauthenticated, "The signature is missing, older than five minutes, or made with a secret that this environment does not have.",
			"Store the webhook's signing secret as "+hook.SecretPrefix+", and check the environment's id in the address.")
	}
	notice, err := hook.Read(body)
	if notice == nil {
		return err
	}
	inv, err := s.findNoticed(ctx, environment, notice)
	if inv == nil {
		return err
	}
	// News can overtake the answer to the write.
	s.await(ctx, inv, noticePatience, func(inv *Invocation) bool { return inv.State != Sending })
	_, err = s.lane(environment).commit(&hearing{id: inv.ID, Notice: *notice})
	return err
}

// findNoticed goes by the provider's id, or by our tag where that id is not known.
// It is one query, so a send that settles meanwhile is seen one way or the other.
func (s *Service) findNoticed(ctx context.Context, environment uuid.UUID, notice *adapters.Notice) (*Invocation, error) {
	digestStart, _ := hex.DecodeString(notice.Tag[max(0, len(notice.Tag)-2*tagDigestBytes):])
	const from = `SELECT ` + lightColumns + ` FROM invocations WHERE environment_id = $1 AND `
	candidates, err := db.All[Invocation](ctx, s.Pool, from+`provider_reference = $2
		UNION ALL `+from+`state = 'sending' AND substring(request_digest FOR 12) = $3
		UNION ALL `+from+`(state = 'unknown' OR reason = 'resolved_by_operator') AND substring(request_digest FOR 12) = $3`,
		environment, notice.Reference, digestStart)
	for _, inv := range candidates {
		if inv.ProviderReference != nil || inv.call().Tag == notice.Tag {
			return &inv, err
		}
	}
	return nil, err
}

// A hearing stores a notice. Repeating it changes nothing.
type hearing struct {
	id string
	adapters.Notice
}

func (h *hearing) want(s *set) { s.wantInvocation(h.id) }

func (h *hearing) apply(s *set) (result, error) {
	inv := s.rows.byID.Get(h.id)
	switch {
	case inv.State == Sending:
		return result{}, problem.New(problem.Unavailable, "The send that this is about has not been stored yet.", "Repeat the webhook.")
	case inv.InDoubt():
		finding := adapters.NotReadBack("only the provider's webhook has told of it")
		finding.Delivery = h.Delivery
		s.accept(inv, h.Reference, finding)
		s.lookAfresh(inv)
	case inv.ProviderReference != nil && *inv.ProviderReference == h.Reference && h.Delivery.Outranks(inv.Delivery):
		s.noteDelivery(inv, h.Delivery)
	default:
		return result{}, nil
	}
	s.observe(inv, receipts.Evidence{
		Source: receipts.ProviderWebhook, ProviderID: h.Reference,
		Summary: fmt.Sprintf("the provider's signed webhook says %s", h.Delivery), Details: map[string]any{"providerStatus": h.Delivery},
	})
	return result{}, nil
}

func (s *set) noteDelivery(inv *Invocation, delivery adapters.Delivery) {
	if delivery.Outranks(inv.Delivery) {
		s.changeDelivery(inv, delivery)
	}
}

func (s *set) changeDelivery(inv *Invocation, delivery adapters.Delivery) {
	data := journal.Data{"previousDelivery": nil}
	if inv.Delivery != "" {
		data["previousDelivery"] = inv.Delivery
	}
	inv.Delivery = delivery
	s.note(inv, "action.delivery_changed", journal.System, data)
}

func stoppedClause(delivery adapters.Delivery) string {
	return fmt.Sprintf("the provider has since reported it as %s, so it may not have gone out", delivery)
}

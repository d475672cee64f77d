package api

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/limits"
	"anlyond/internal/policies"
	"anlyond/internal/vault"
	"anlyond/internal/webhooks"
)

func entries[Thing any](all []Thing) []jsontext.Value {
	return present(all, func(thing *Thing) jsontext.Value { return entry(thing) })
}

// entry writes a thing as a configuration lists it: in the order in which people read it, and without its defaults.
func entry(thing any) jsontext.Value {
	var listed any
	switch thing := thing.(type) {
	case *vault.Secret:
		listed = secretEntry(thing)
	case *actions.Action:
		listed = actionEntry(thing)
	case *limits.Limit:
		listed = limitEntry(thing)
	case *policies.Policy:
		listed = policyEntry(thing)
	case *webhooks.Subscription:
		listed = subscriptionEntry(thing)
	}
	encoded, _ := json.Marshal(listed, json.Deterministic(true)) // all of it was read as JSON
	return encoded
}

func unlessDefault[T comparable](value, byDefault T) *T {
	if value == byDefault {
		return nil
	}
	return &value
}

func secretEntry(s *vault.Secret) any {
	placements := s.AllowedPlacements
	if slices.Equal(placements, vault.DefaultPlacements) {
		placements = nil
	}
	return struct {
		Name              string   `json:"name"`
		Description       *string  `json:"description,omitempty"`
		AllowedHosts      []string `json:"allowedHosts"`
		AllowedPlacements []string `json:"allowedPlacements,omitempty"`
	}{s.Name, s.Description, s.AllowedHosts, placements}
}

func actionEntry(a *actions.Action) any {
	listed := struct {
		Name             string  `json:"name"`
		Description      *string `json:"description,omitzero"`
		Enabled          *bool   `json:"enabled,omitzero"`
		RequiresApproval bool    `json:"requiresApproval"`
		ApprovalSeconds  *int    `json:"approvalExpiresInSeconds,omitzero"`
		HoldSeconds      int     `json:"holdSeconds,omitzero"`
		Adapter          any     `json:"adapter,omitzero"`
		declaration
	}{
		Name: a.Name, Description: a.Description, Enabled: unlessDefault(a.Enabled, true), RequiresApproval: a.RequiresApproval,
		ApprovalSeconds: unlessDefault(a.ApprovalSeconds, actions.DefaultApprovalSeconds), HoldSeconds: a.HoldSeconds,
	}
	if a.Adapter == adapters.Declared {
		_ = json.Unmarshal(a.Config, &listed.declaration) // its adapter has read it
	} else {
		listed.Adapter = struct {
			Type   string         `json:"type"`
			Secret string         `json:"credentialSecret"`
			Config jsontext.Value `json:"config"`
		}{a.Adapter, a.SecretName, a.Config}
	}
	return listed
}

func limitEntry(l *limits.Limit) any {
	return struct {
		Name           string        `json:"name"`
		ActionName     *string       `json:"actionName,omitzero"`
		ResourcePrefix *string       `json:"resourcePrefix,omitzero"`
		Dimension      string        `json:"dimension"`
		Amount         int64         `json:"amount"`
		Currency       *string       `json:"currency,omitzero"`
		Period         limits.Period `json:"period"`
		Timezone       *string       `json:"timezone,omitzero"`
		Per            *string       `json:"per,omitzero"`
	}{l.Name, l.ActionName, l.ResourcePrefix, l.Dimension, l.Amount, l.Currency, l.Period, unlessDefault(l.Timezone, "UTC"), l.Per}
}

func policyEntry(p *policies.Policy) any {
	return struct {
		Name         string          `json:"name"`
		Enabled      *bool           `json:"enabled,omitzero"`
		Priority     *int            `json:"priority,omitzero"`
		Kind         string          `json:"matchKind"`
		ActionName   *string         `json:"matchActionName,omitzero"`
		Agent        *string         `json:"matchAgentId,omitzero"`
		User         *string         `json:"matchUserId,omitzero"`
		Tags         []string        `json:"matchTags,omitempty"`
		MinAmount    *float64        `json:"minAmount,omitzero"`
		Equals       jsontext.Value  `json:"conditions,omitzero"`
		Condition    *string         `json:"condition,omitzero"`
		Effect       policies.Effect `json:"effect"`
		Approvals    *int            `json:"requiredApprovals,omitzero"`
		Approvers    []string        `json:"approvers,omitempty"`
		Acknowledged bool            `json:"acknowledgeBroadScope,omitzero"`
	}{
		p.Name, unlessDefault(p.Enabled, true), unlessDefault(p.Priority, policies.Defaults.Priority), p.Kind, p.ActionName, p.Agent, p.User, p.Tags,
		p.MinAmount, p.Equals, p.Condition, p.Effect, unlessDefault(p.Approvals, policies.Defaults.Approvals), p.Approvers, p.AcknowledgedAt != nil,
	}
}

func subscriptionEntry(s *webhooks.Subscription) any {
	return struct {
		URL        string            `json:"url"`
		Enabled    *bool             `json:"enabled,omitzero"`
		EventTypes []string          `json:"eventTypes"`
		Headers    map[string]string `json:"headers,omitempty"`
	}{s.URL, unlessDefault(s.Enabled, true), s.EventTypes, s.ShownHeaders()}
}

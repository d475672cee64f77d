package actions

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/ids"
	"anlyond/internal/problem"
	"anlyond/internal/text"
	"anlyond/internal/vault"
)

// DefaultApprovalSeconds is how long a new action's approvals wait.
const DefaultApprovalSeconds = 24 * 60 * 60

const (
	maxApprovalSeconds   = 30 * DefaultApprovalSeconds
	maxHoldSeconds       = 24 * 60 * 60
	maxDescriptionLength = 1000
)

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)
	// These follow /actions/ in other routes.
	reservedNames = []string{"effects", "import", "invocations", "previews"}
)

// An Edit is the fields to set on a new or an existing action. Nil leaves one alone.
type Edit struct {
	Name             *string
	Description      *string // empty removes it
	Enabled          *bool
	RequiresApproval *bool
	ApprovalSeconds  *int
	HoldSeconds      *int
	Adapter          *Adapter
}

// An Adapter says which provider an action calls, and with which secret.
type Adapter struct {
	Type       string
	Config     jsontext.Value
	SecretName string
}

// applyTo checks the edit's own fields and sets them on action.
func (e Edit) applyTo(action *Action) error {
	set(&action.Name, e.Name)
	set(&action.Enabled, e.Enabled)
	set(&action.RequiresApproval, e.RequiresApproval)
	set(&action.ApprovalSeconds, e.ApprovalSeconds)
	set(&action.HoldSeconds, e.HoldSeconds)
	switch {
	case !namePattern.MatchString(action.Name):
		return problem.Invalid("name", "is missing or not valid", "Use 1 to 100 letters, digits, hyphens and underscores.")
	case slices.Contains(reservedNames, action.Name) || ids.Is("act_", action.Name):
		return problem.Invalid("name", problem.Quote(action.Name)+" is reserved", "Choose another.")
	case action.ApprovalSeconds < 1 || action.ApprovalSeconds > maxApprovalSeconds:
		return problem.Invalid("approvalExpiresInSeconds", "is out of range", fmt.Sprintf("Give 1 to %d, which is 30 days.", maxApprovalSeconds))
	case action.HoldSeconds < 0 || action.HoldSeconds > maxHoldSeconds:
		return problem.Invalid("holdSeconds", "is out of range", fmt.Sprintf("Give 0 to %d, which is a day.", maxHoldSeconds))
	}
	if e.Description != nil {
		if err := text.CheckLength("description", *e.Description, maxDescriptionLength); err != nil {
			return err
		}
		if action.Description = e.Description; *e.Description == "" {
			action.Description = nil
		}
	}
	if e.Adapter == nil {
		return nil
	}
	return e.Adapter.applyTo(&action.Version)
}

func (a Adapter) applyTo(version *Version) error {
	if version.Adapter != "" && version.Adapter != a.Type {
		return problem.Invalid("adapter.type", "cannot change", "Create another action instead.")
	}
	if a.Config.Kind() != '{' {
		return problem.Invalid("adapter.config", "is missing or not an object", "Give the adapter's settings as an object.")
	}
	version.Adapter, version.Config, version.SecretName = a.Type, a.Config.Clone(), a.SecretName
	// One spelling, so that sending the same config again adds no version.
	if err := version.Config.Format(jsontext.ReorderRawObjects(true)); err != nil {
		return err
	}
	return vault.CheckName("adapter.credentialSecret", a.SecretName)
}

func (v *Version) sameAs(other *Version) bool {
	return v.RequiresApproval == other.RequiresApproval && v.ApprovalSeconds == other.ApprovalSeconds && v.HoldSeconds == other.HoldSeconds &&
		v.SecretName == other.SecretName && bytes.Equal(v.Config, other.Config)
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

package actions

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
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
	// Declaration, if set, is an object of the fields to set on a declared action. Null removes one.
	Declaration jsontext.Value
}

func (e Edit) changesNothing() bool { return reflect.ValueOf(e).IsZero() }

// changesOperation reports whether the edit touches what the action sends.
func (e Edit) changesOperation() bool { return e.Adapter != nil || e.Declaration != nil }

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
	switch {
	case e.Declaration != nil:
		return e.declare(&action.Version)
	case e.Adapter != nil:
		return e.Adapter.applyTo(&action.Version)
	case action.Adapter == "":
		return problem.Invalid("adapter", "is missing, and so is urlTemplate", "Give an adapter with its type, config and credentialSecret, or declare a request.")
	default:
		return nil
	}
}

func (e Edit) declare(version *Version) error {
	var fields, changed map[string]jsontext.Value
	if err := json.Unmarshal(e.Declaration, &changed); err != nil {
		return err
	}
	if e.Adapter != nil || cmp.Or(version.Adapter, adapters.Declared) != adapters.Declared {
		field := append(slices.Sorted(maps.Keys(changed)), "governed")[0]
		return problem.Invalid(field, "is for a declared action, and this one has an adapter", "Leave it out: the adapter fixes it.")
	}
	if fields = map[string]jsontext.Value{}; version.Config != nil {
		if err := json.Unmarshal(version.Config, &fields); err != nil {
			return err
		}
	}
	maps.Copy(fields, changed)
	maps.DeleteFunc(fields, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
	config, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return Adapter{Type: adapters.Declared, Config: config}.applyTo(version)
}

func (a Adapter) applyTo(version *Version) error {
	if err := version.checkType(a.Type); err != nil {
		return err
	}
	if a.Config.Kind() != '{' {
		return problem.Invalid("adapter.config", "is missing or not an object", "Give the adapter's settings as an object.")
	}
	version.Adapter, version.Config, version.SecretName = a.Type, a.Config.Clone(), a.SecretName
	// One spelling, so that sending the same config again adds no version.
	if err := version.Config.Format(jsontext.ReorderRawObjects(true)); err != nil {
		return err
	}
	if a.Type == adapters.Declared && a.SecretName != "" {
		return problem.Invalid("adapter.credentialSecret", "does not apply to a declared action", "Write {{secret:NAME}} in its templates instead.")
	} else if a.Type == adapters.Declared {
		return nil
	}
	return vault.CheckName("adapter.credentialSecret", a.SecretName)
}

func (v *Version) checkType(adapter string) error {
	if v.Adapter != "" && v.Adapter != adapter {
		return problem.Invalid("adapter.type", "cannot change", "Create another action instead.")
	}
	return nil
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

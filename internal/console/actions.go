package console

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/vault"
)

func listActions(v *visit) error {
	all, err := v.console.Actions.List(v.ctx, v.caller)
	if err != nil {
		return err
	}
	settings := map[string][]shownField{}
	for _, action := range all {
		if action.Adapter != adapters.Declared {
			settings[action.ID] = members(action.Config, v.configFields(action.Adapter))
		}
	}
	return v.render("actions", "Actions", data{"Actions": all, "Settings": settings, "Adapters": v.console.Actions.Adapters})
}

// configFields is empty for an adapter that this build lacks.
func (v *visit) configFields(adapterType string) []adapters.Field {
	return cmp.Or(v.console.Actions.Adapters.Find(adapterType), &adapters.Adapter{}).Config
}

// editAction makes a new one if the address names none.
func editAction(v *visit) (err error) {
	action := &actions.Action{Enabled: true, Version: actions.Version{
		Adapter: v.value("type"), Config: jsontext.Value("{}"), RequiresApproval: true, ApprovalSeconds: actions.DefaultApprovalSeconds,
	}}
	f := form{Title: "New action", Submit: "Create the action", Back: "/actions"}
	if v.id() != "" {
		if action, err = v.console.Actions.Get(v.ctx, v.caller, v.id()); err != nil {
			return err
		}
		f.Title, f.Submit, f.Intro = "Edit the action", "Save", "What is waiting still goes out if the new version allows it."
		if !v.May(auth.ActionsGovern) {
			f.Intro = "Your role can change the description, and switch it on and off. The rest takes an admin."
		}
	} else if action.Adapter == "" {
		action.Adapter = v.console.Actions.Adapters[0].Type
	}
	config := newMemberForm("", action.Config, v.configFields(action.Adapter))
	var secret []field
	if action.Adapter != adapters.Declared {
		secrets, err := v.console.Vault.List(v.ctx, v.caller)
		if err != nil || len(secrets) == 0 && action.ID == "" {
			return v.finish("/secrets/new", "An action needs the provider's key, so store that first.", err)
		}
		config.prefix, secret = "adapter.config.", []field{secretField(action, secrets)}
	}
	f.Fields = actionFields(action, append(secret, config.fields()...))
	return v.ask(f, func(a *answers) error {
		edit := actions.Edit{
			Name: new(a.text("name")), Description: new(a.text("description")), Enabled: new(a.on("enabled")), RequiresApproval: new(a.on("requiresApproval")),
			ApprovalSeconds: a.seconds("approvalExpiresInSeconds"), HoldSeconds: a.seconds("holdSeconds"),
			Adapter: &actions.Adapter{Type: action.Adapter, SecretName: a.text("adapter.credentialSecret")},
		}
		if a.err != nil {
			return a.err
		}
		if edit.Adapter.Config, err = config.read(a); err != nil {
			return err
		}
		if action.ID == "" {
			_, err = v.console.Actions.Create(v.ctx, v.caller, idempotency.Key{}, edit)
			return v.finish("/actions", "Agents can now ask for it.", err)
		}
		// An action whose secret has gone can still be disabled.
		if edit.Adapter.SecretName == action.SecretName && string(edit.Adapter.Config) == string(action.Config) {
			edit.Adapter = nil
		}
		_, err = v.console.Actions.Update(v.ctx, v.caller, idempotency.Key{}, action.ID, edit)
		return v.finish("/actions", "The action is saved.", err)
	})
}

func secretField(action *actions.Action, secrets []vault.Secret) field {
	var names []option
	if action.SecretName != "" {
		names = append(names, option{action.SecretName, action.SecretName})
	}
	for _, secret := range secrets {
		if secret.Name != action.SecretName {
			names = append(names, option{secret.Name, secret.Name})
		}
	}
	return field{Name: "adapter.credentialSecret", Label: "Secret", Value: action.SecretName, Options: names}
}

func actionFields(action *actions.Action, adapter []field) []field {
	return slices.Concat([]field{
		{Name: "name", Label: "Name", Value: action.Name, Required: true, Hint: "What agents ask for, such as send-support-email."},
		{Name: "description", Label: "Description", Value: orEmpty(action.Description), Kind: area, Hint: "Agents and approvers see it."},
	}, adapter, []field{
		{Name: "requiresApproval", Label: "A person must approve each request", Value: ticked(action.RequiresApproval), Kind: checkbox},
		{Name: "approvalExpiresInSeconds", Label: "An approval expires after", Value: seconds(action.ApprovalSeconds), Hint: "Such as 30m, 12h or 7d."},
		{Name: "holdSeconds", Label: "Hold before sending", Value: seconds(action.HoldSeconds), Hint: "Such as 30s. It can be cancelled for that long."},
		{Name: "enabled", Label: "Enabled", Value: ticked(action.Enabled), Kind: checkbox},
	})
}

func deleteAction(v *visit) error {
	action, err := v.console.Actions.Get(v.ctx, v.caller, v.id())
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Delete this action?", Submit: "Delete", Back: "/actions", Danger: true,
		Intro: "What is waiting of “" + action.Name + "” will be refused. Its receipts stay.",
	}, func(*answers) error {
		_, err := v.console.Actions.Delete(v.ctx, v.caller, idempotency.Key{}, action.ID)
		return v.finish("/actions", "The action is deleted.", err)
	})
}

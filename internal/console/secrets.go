package console

import (
	"cmp"
	"strings"

	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

func listSecrets(v *visit) error {
	all, err := v.console.Vault.List(v.ctx, v.caller)
	if err != nil {
		return err
	}
	return v.render("secrets", "Secrets", all)
}

// putSecret makes a new one if the address names none.
func putSecret(v *visit) (err error) {
	secret := &vault.Secret{}
	f := form{Title: "New secret", Submit: "Store the secret", Back: "/secrets", Intro: "Nobody can read it back, and it goes only to the hosts that you name."}
	if v.id() != "" {
		if secret, err = v.console.Vault.Get(v.ctx, v.caller, v.id()); err != nil {
			return err
		}
		f.Title, f.Submit, f.Intro = "Replace the secret", "Replace", "The next send uses the new value."
	}
	f.Fields = []field{
		{Name: "name", Label: "Name", Value: secret.Name, Required: true, Fixed: secret.Name != "", Hint: "Capitals, digits and underscores, such as RESEND_KEY."},
		{Name: "value", Label: "Value", Kind: password, Required: true},
		{Name: "allowedHosts", Label: "Allowed hosts", Value: strings.Join(secret.AllowedHosts, ", "), Required: true, Hint: "Such as api.resend.com."},
		{Name: "allowedPlacements", Label: "May stand in", Value: strings.Join(secret.AllowedPlacements, ", "), Hint: "Any of header, url and body. Only a header if empty."},
		{Name: "description", Label: "Description", Value: orEmpty(secret.Description)},
	}
	return v.ask(f, func(a *answers) error {
		name := cmp.Or(secret.Name, a.text("name"))
		if _, err := v.console.Vault.Get(v.ctx, v.caller, name); err == nil && secret.Name == "" {
			return problem.Invalid("name", "is taken", "Choose another, or replace that secret from the list.")
		}
		_, err := v.console.Vault.Put(v.ctx, v.caller, name, vault.Put{
			Value: a.text("value"), AllowedHosts: a.words("allowedHosts"), AllowedPlacements: a.words("allowedPlacements"), Description: new(a.text("description")),
		})
		return v.finish("/secrets", "The secret is stored.", err)
	})
}

func deleteSecret(v *visit) error {
	secret, err := v.console.Vault.Get(v.ctx, v.caller, v.id())
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Delete this secret?", Submit: "Delete", Back: "/secrets", Danger: true,
		Intro: "Every action and webhook that uses " + secret.Name + " will stop, and what is waiting for it will be refused.",
	}, func(*answers) error {
		return v.finish("/secrets", "The secret is deleted.", v.console.Vault.Delete(v.ctx, v.caller, secret.Name))
	})
}

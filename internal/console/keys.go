package console

import (
	"cmp"
	"slices"
	"time"

	"anlyond/internal/auth"
)

// keys returns those that are not revoked.
func (v *visit) keys() (auth.Keys, []auth.Key, error) {
	keys, _, err := auth.Administer(v.console.Pool, v.caller)
	if err != nil {
		return keys, nil, err
	}
	all, err := keys.List(v.ctx)
	return keys, slices.DeleteFunc(all, func(key auth.Key) bool { return key.RevokedAt != nil }), err
}

func (v *visit) key() (auth.Keys, *auth.Key, error) {
	keys, all, err := v.keys()
	key, err := named(v, "key", all, err, func(key auth.Key) string { return key.ID.String() })
	return keys, key, err
}

func listKeys(v *visit) error {
	_, all, err := v.keys()
	if err != nil {
		return err
	}
	return v.render("keys", "Keys", data{"Keys": all, "Now": time.Now()})
}

func (v *visit) showKey(token string, err error) error {
	return v.showOnce("Copy the key", "It is not shown again. Give it to the SDK as ANLYON_API_KEY, with ANLYON_BASE_URL set to "+v.origin()+".", token, "/keys", err)
}

func createKey(v *visit) error {
	keys, _, err := v.keys()
	_, members, fault := v.people()
	if err := cmp.Or(err, fault); err != nil {
		return err
	}
	owners := []option{{"", "Nobody"}}
	for _, member := range members {
		owners = append(owners, option{member.Email, member.Email})
	}
	return v.ask(form{Title: "New key", Submit: "Create the key", Back: "/keys", Fields: []field{
		{Name: "name", Label: "Name", Required: true, Hint: "Approvers see it as who asked, such as support-bot."},
		{Name: "role", Label: "Role", Options: options(auth.KeyRoles...), Hint: "An agent asks, an approver decides, and an operator configures."},
		{Name: "owner", Label: "Owner", Options: owners, Hint: "A key votes as its owner, and nobody can approve what their own key asked for."},
		{Name: "lifetime", Label: "Expires after", Hint: "Such as 90d. Leave it empty for never."},
	}}, func(a *answers) error {
		scopes, err := auth.RoleScopes(a.text("role"))
		key := auth.NewKey{Name: a.text("name"), Scopes: scopes, OwnerEmail: a.text("owner"), Lifetime: a.span("lifetime")}
		if err := cmp.Or(err, a.err); err != nil {
			return err
		}
		return v.showKey(keys.Create(v.ctx, key))
	})
}

func rotateKey(v *visit) error {
	keys, key, err := v.key()
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Rotate the key", Submit: "Rotate", Back: "/keys", Intro: "“" + key.Name + "” gets a new secret, and stays the same key.",
		Fields: []field{{Name: "overlap", Label: "The old secret works for", Value: "1d", Hint: "Use 0 if it has leaked."}},
	}, func(a *answers) error {
		overlap := a.span("overlap")
		if a.err != nil {
			return a.err
		}
		return v.showKey(keys.Rotate(v.ctx, v.id(), overlap))
	})
}

func revokeKey(v *visit) error {
	keys, key, err := v.key()
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Revoke this key?", Submit: "Revoke", Back: "/keys", Danger: true,
		Intro: "“" + key.Name + "” stops working at once, and what it asked for and is not yet sent will be refused.",
	}, func(*answers) error {
		_, err := keys.Revoke(v.ctx, v.id())
		return v.finish("/keys", "The key is revoked.", err)
	})
}

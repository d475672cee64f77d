package console

import (
	"anlyond/internal/auth"
)

func (v *visit) people() (auth.People, []auth.Member, error) {
	_, people, err := auth.Administer(v.console.Pool, v.caller)
	if err != nil {
		return people, nil, err
	}
	all, err := people.List(v.ctx)
	return people, all, err
}

func (v *visit) person() (auth.People, *auth.Member, error) {
	people, all, err := v.people()
	member, err := named(v, "person", all, err, func(member auth.Member) string { return member.ID.String() })
	return people, member, err
}

func listPeople(v *visit) error {
	_, all, err := v.people()
	if err != nil {
		return err
	}
	return v.render("people", "People", all)
}

func roleField(role string) field {
	return field{
		Name: "role", Label: "Role", Value: role, Options: options(auth.PersonRoles...),
		Hint: "A viewer reads. An approver also decides. A member also halts, recovers, sets secrets, and makes new actions, even ones that need no approval. An admin does everything.",
	}
}

func (v *visit) invite(people auth.People, email, role string) error {
	token, err := people.Invite(v.ctx, email, role)
	if token == "" {
		return v.finish("/people", "They have the role, and sign in as they already do.", err)
	}
	return v.showOnce("Send them this link", "It sets the password of "+auth.FoldEmail(email)+" once, within seven days. It is not shown again.",
		v.origin()+InvitationPath+token, "/people", err)
}

func invite(v *visit) error {
	people, _, err := v.people()
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Invite someone", Submit: "Make the link", Back: "/people", Intro: "You get a one-time link to pass on. anlyond sends no mail.",
		Fields: []field{{Name: "email", Label: "Email", Required: true}, roleField("approver")},
	}, func(a *answers) error {
		return v.invite(people, a.text("email"), a.text("role"))
	})
}

func changeRole(v *visit) error {
	people, member, err := v.person()
	if err != nil {
		return err
	}
	return v.ask(form{Title: "Change the role", Submit: "Save", Back: "/people", Intro: "If " + member.Email + " becomes a viewer, those of their keys that can decide are revoked.", Fields: []field{roleField(member.Role)}},
		func(a *answers) error {
			return v.finish("/people", "The role is changed.", people.SetRole(v.ctx, member.Email, a.text("role")))
		})
}

func replaceLink(v *visit) error {
	people, member, err := v.person()
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Make a new link?", Submit: "Make the link", Back: "/people", Danger: true,
		Intro: member.Email + " is signed out everywhere, and their password and any earlier link stop working.",
	}, func(*answers) error { return v.invite(people, member.Email, member.Role) })
}

func removePerson(v *visit) error {
	people, member, err := v.person()
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Remove this person?", Submit: "Remove", Back: "/people", Danger: true,
		Intro: member.Email + " loses this environment at once. The keys that they own here are revoked, and their votes on what is still waiting lapse.",
	}, func(*answers) error {
		return v.finish("/people", "They are removed.", people.Remove(v.ctx, member.Email))
	})
}

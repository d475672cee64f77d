package console

import "anlyond/internal/invocations"

func (v *visit) target() invocations.Target { return invocations.Target{Caller: v.caller, ID: v.id()} }

func (v *visit) receiptPath() string { return "/receipts/" + v.id() }

func cancel(v *visit) error {
	_, err := v.console.Invocations.Cancel(v.ctx, v.target())
	return v.finish(v.receiptPath(), "It is cancelled, and was not sent.", err)
}

func reconcile(v *visit) error {
	_, err := v.console.Invocations.Reconcile(v.ctx, v.target())
	return v.finish(v.receiptPath(), "The provider has been asked. The timeline has what it said.", err)
}

// askAbout is ask for a form that acts on the receipt in the address, which it names.
func (v *visit) askAbout(onlyInDoubt bool, f form, notice string, act func(*answers) (invocations.Receipt, error)) error {
	inv, err := v.console.Invocations.Get(v.ctx, v.caller, v.id(), 0)
	if err != nil {
		return err
	}
	if onlyInDoubt && inv.State != invocations.Unknown {
		return v.finish(v.receiptPath(), "This is not in doubt.", nil)
	}
	f.Back, f.Intro = v.receiptPath(), "“"+inv.Target.Title+"” to "+inv.Target.Audience+".\n\n"+f.Intro
	return v.ask(f, func(a *answers) error {
		_, err := act(a)
		return v.finish(f.Back, notice, err)
	})
}

func replay(v *visit) error {
	return v.askAbout(true, form{
		Title: "Replay this send?", Submit: "Replay",
		Intro: "It is written once more under the same key. If the first write arrived, the provider sends nothing new. If it did not, this one goes out.",
	}, "It was replayed.", func(*answers) (invocations.Receipt, error) { return v.console.Invocations.Replay(v.ctx, v.target()) })
}

func resolve(v *visit) error {
	return v.askAbout(true, form{
		Title: "Resolve by hand", Submit: "Resolve",
		Intro: "The receipt will say that this is your word. If the provider's own record turns up, that overrides it.",
		Fields: []field{
			{Name: "outcome", Label: "What happened", Required: true, Options: []option{{"", "Choose…"}, {"succeeded", "It went out"}, {"failed", "It did not go out"}}},
			{Name: "reason", Label: "How you know", Kind: area, Required: true, Hint: "At least 10 characters."},
			{Name: "externalReference", Label: "Reference", Hint: "The provider's id, or a ticket. Optional."},
		},
	}, "It is resolved.", func(a *answers) (invocations.Receipt, error) {
		ruling, err := invocations.NewRuling(a.text("outcome"), "reason", a.text("reason"), a.optional("externalReference"))
		if err != nil {
			return invocations.Receipt{}, err
		}
		return v.console.Invocations.Resolve(v.ctx, v.target(), ruling)
	})
}

func addNote(v *visit) error {
	return v.askAbout(false, form{
		Title: "Add a note", Submit: "Add the note", Intro: "It joins the evidence for good, and changes no grade.",
		Fields: []field{{Name: "note", Label: "Note", Kind: area, Required: true}},
	}, "The note is added.", func(a *answers) (invocations.Receipt, error) {
		return v.console.Invocations.AddNote(v.ctx, v.target(), a.text("note"))
	})
}

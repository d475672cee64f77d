package console

import (
	"cmp"
	"strings"

	"anlyond/internal/idempotency"
	"anlyond/internal/webhooks"
)

func listWebhooks(v *visit) error {
	subscriptions, err := v.console.Webhooks.Subscriptions(v.ctx, v.caller)
	letters, total, fault := v.console.Webhooks.DeadLetters(v.ctx, v.caller, v.page())
	if err := cmp.Or(err, fault); err != nil || v.pastTheEnd(total) {
		return err
	}
	return v.render("webhooks", "Webhooks", data{"Subscriptions": subscriptions, "Letters": letters, "Pager": v.pager(total), "Caller": v.caller})
}

func (v *visit) subscription() (*webhooks.Subscription, error) {
	all, err := v.console.Webhooks.Subscriptions(v.ctx, v.caller)
	return named(v, "subscription", all, err, func(s webhooks.Subscription) string { return s.ID })
}

const signingSecretIntro = "Your endpoint verifies deliveries with it. It is not shown again."

// editSubscription makes a new one if the address names none.
func editSubscription(v *visit) (err error) {
	sub := &webhooks.Subscription{EventTypes: []string{"action.succeeded", "action.failed"}, Enabled: true}
	f := form{Title: "New webhook", Submit: "Subscribe", Back: "/webhooks"}
	if v.id() != "" {
		if sub, err = v.subscription(); err != nil {
			return err
		}
		f.Title, f.Submit = "Edit the webhook", "Save"
	}
	f.Fields = []field{
		{Name: "url", Label: "Address", Value: sub.URL, Required: true, Hint: "Such as https://example.com/hooks/anlyond."},
		{Name: "eventTypes", Label: "Events", Value: strings.Join(sub.EventTypes, ", "), Required: true, Hint: "Types, a prefix such as approval.*, or * for all."},
		{Name: "enabled", Label: "Enabled", Value: ticked(sub.Enabled), Kind: checkbox},
	}
	return v.ask(f, func(a *answers) error {
		edit := webhooks.Edit{EventTypes: a.words("eventTypes"), Enabled: new(a.on("enabled"))}
		if a.text("url") != sub.URL {
			edit.URL = new(a.text("url"))
		}
		if sub.ID != "" {
			_, _, err := v.console.Webhooks.Update(v.ctx, v.caller, idempotency.Key{}, sub.ID, edit)
			return v.finish("/webhooks", "The webhook is saved.", err)
		}
		_, secret, _, err := v.console.Webhooks.Subscribe(v.ctx, v.caller, idempotency.Key{}, edit)
		return v.showOnce("Copy the signing secret", signingSecretIntro, secret, "/webhooks", err)
	})
}

func rotateSigningSecret(v *visit) error {
	sub, err := v.subscription()
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Replace the signing secret?", Submit: "Replace", Back: "/webhooks",
		Intro: "Deliveries to " + sub.URL + " are signed with the new one at once, and are tried again until it knows that.",
	}, func(*answers) error {
		secret, err := v.console.Webhooks.RotateSecret(v.ctx, v.caller, sub.ID)
		return v.showOnce("Copy the signing secret", signingSecretIntro, secret, "/webhooks", err)
	})
}

func deleteSubscription(v *visit) error {
	sub, err := v.subscription()
	if err != nil {
		return err
	}
	return v.ask(form{
		Title: "Delete this webhook?", Submit: "Delete", Back: "/webhooks", Danger: true,
		Intro: "The waiting messages and the dead letters of " + sub.URL + " go with it.",
	}, func(*answers) error {
		_, err := v.console.Webhooks.Unsubscribe(v.ctx, v.caller, idempotency.Key{}, sub.ID)
		return v.finish("/webhooks", "The webhook is deleted.", err)
	})
}

// handleDeadLetters takes the letter that the button names, or else redelivers the oldest.
func handleDeadLetters(v *visit) error {
	if id := v.value("dismiss"); id != "" {
		return v.finish("/webhooks", "The letter is dismissed.", v.console.Webhooks.HandleOne(v.ctx, v.caller, webhooks.Dismiss, id))
	}
	if id := v.value("redeliver"); id != "" {
		return v.finish("/webhooks", "The letter is on its way.", v.console.Webhooks.HandleOne(v.ctx, v.caller, webhooks.Redeliver, id))
	}
	count, _, err := v.console.Webhooks.HandleOldest(v.ctx, v.caller, webhooks.Redeliver)
	return v.finish("/webhooks", "Redelivering "+counted(count, "letter")+". Those of a disabled webhook stay.", err)
}

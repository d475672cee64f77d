package console

import (
	"slices"
	"time"

	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/erasure"
	"anlyond/internal/invocations"
	"anlyond/internal/journal"
	"anlyond/internal/receipts"
)

var grades = []receipts.Grade{receipts.Confirmed, receipts.Acknowledged, receipts.Unknown, receipts.Failed, receipts.Refused, receipts.Denied}

func listReceipts(v *visit) error {
	filter := invocations.Filter{Action: v.value("action"), View: invocations.View{Grade: receipts.Grade(v.value("grade"))}}
	actions, err := v.console.Actions.List(v.ctx, v.caller)
	if err != nil {
		return err
	}
	page := data{"Filter": filter, "Words": v.value("q"), "Actions": actions, "Grades": append(slices.Clone(grades), receipts.Pending)}
	if v.value("q") == "" {
		return v.listInvocations("receipts", "Receipts", filter, page)
	}
	var older string
	if page["Rows"], older, err = v.console.Invocations.Search(v.ctx, v.caller, filter, v.value("q"), v.value("before"), pageSize); err != nil {
		return err
	}
	if older != "" {
		page["Older"] = v.linkWith("before", older)
	}
	return v.render("receipts", "Receipts", page)
}

var inDoubt = invocations.Filter{View: invocations.Unknown.View()}

func listUnknown(v *visit) error {
	return v.listInvocations("unknown", "Unknown", inDoubt, data{})
}

func (v *visit) listInvocations(template, title string, filter invocations.Filter, page data) error {
	rows, total, err := v.console.Invocations.List(v.ctx, v.caller, filter, v.page())
	if err != nil || v.pastTheEnd(total) {
		return err
	}
	page["Rows"], page["Pager"] = rows, v.pager(total)
	return v.render(template, title, page)
}

// A moment is one line of a receipt's timeline.
type moment struct {
	At           time.Time
	What, Detail string
	By           journal.Actor
}

var sources = map[receipts.Source]string{
	receipts.System: "Recorded", receipts.ProviderResponse: "The provider answered", receipts.ProviderLookup: "Looked up at the provider",
	receipts.ProviderWebhook: "The provider's webhook came", receipts.OperatorNote: "Note added", receipts.ManualResolution: "Resolved by hand",
}

func showReceipt(v *visit) error {
	effect, err := v.console.Invocations.Effect(v.ctx, v.caller, v.id())
	if err != nil {
		return err
	}
	var approval *approvals.Approval
	if effect.ApprovalID != nil {
		if approval, err = v.console.Approvals.Get(v.ctx, v.caller, *effect.ApprovalID, 0); err != nil {
			return err
		}
	}
	moments := timeline(effect, approval)
	actors := make([]journal.Actor, len(moments))
	for i, m := range moments {
		actors[i] = m.By
	}
	page := data{
		"Effect": effect, "Timeline": moments, "Request": v.showRequest(effect.Invocation, effect.Outline, true), "Context": showMembers(effect.Context, nil),
		"Cancellable": effect.State.Waiting() && effect.CancellableBy(v.caller),
	}
	if effect.Edit != nil {
		page["Changes"] = changes(effect.Profile.Fields, effect.Edit.From, effect.Edit.To)
	}
	if err := v.learnNames(actors...); err != nil {
		return err
	}
	return v.render("receipt", "Receipt", page)
}

func timeline(effect invocations.Effect, approval *approvals.Approval) []moment {
	all := []moment{{At: effect.CreatedAt, What: "Asked", By: auth.KeyActor(effect.RequestedBy)}}
	if approval != nil {
		all = append(all, reviewMoments(approval)...)
	}
	for _, attempt := range effect.Attempts {
		what := map[invocations.AttemptKind]string{
			invocations.Dispatch: "Began to send", invocations.Replay: "Replayed", invocations.Lost: "May have been sent in the time that a restore lost",
		}[attempt.Kind]
		all = append(all, moment{At: attempt.StartedAt, What: what})
	}
	for _, evidence := range effect.Evidence {
		m := moment{At: evidence.RecordedAt, What: sources[evidence.Source], Detail: evidence.Summary, By: evidence.Actor}
		if evidence.Summary == erasure.Word {
			m.Detail = ""
		} else if evidence.Source != receipts.OperatorNote && evidence.Source != receipts.ManualResolution {
			m.Detail = sentence(m.Detail)
		}
		if m.By == journal.System {
			m.By = journal.Actor{}
		}
		all = append(all, m)
	}
	slices.SortStableFunc(all, func(a, b moment) int { return a.At.Compare(b.At) })
	return all
}

func reviewMoments(approval *approvals.Approval) (all []moment) {
	if approval.Policy != nil {
		all = append(all, moment{At: approval.CreatedAt, What: "Judged by policy", Detail: approval.Policy.Explanation})
	}
	if edit := approval.Edit; edit != nil {
		all = append(all, moment{At: edit.At, What: "Edited", By: edit.By})
	}
	for _, vote := range approval.Votes {
		m := moment{At: vote.At, What: capitalised(verb(vote.Approve)), By: vote.By, Detail: orEmpty(vote.Note)}
		if vote.Lapsed {
			m.Detail = "This vote later lapsed."
		}
		all = append(all, m)
	}
	return all
}

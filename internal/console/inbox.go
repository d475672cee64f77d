package console

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"anlyond/internal/approvals"
	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/invocations"
	"anlyond/internal/journal"
	"anlyond/internal/problem"
	"anlyond/internal/strictjson"
)

const (
	// A page of requests ends once it has this much, however few they are.
	reviewBytes = 2 << 20
	// After this the inbox shows a send as under way. Leaving cancels nothing.
	gradePatience = 3 * time.Second
)

var tabs = []option{{"pending", "Waiting"}, {"approved", "Approved"}, {"denied", "Denied"}, {"expired", "Expired"}}

func inbox(v *visit) error {
	status := approvals.Status(cmp.Or(v.value("status"), string(approvals.Pending)))
	rows, total, err := v.console.Approvals.Headings(v.ctx, v.caller, approvals.Filter{Status: status}, v.page())
	if err != nil || v.pastTheEnd(total) {
		return err
	}
	askers := make([]journal.Actor, len(rows))
	for i, row := range rows {
		askers[i] = auth.KeyActor(row.AskerKeyID)
	}
	decided, err := v.justDecided()
	if err := cmp.Or(err, v.learnNames(askers...)); err != nil {
		return err
	}
	return v.render("inbox", "Inbox", data{"Rows": rows, "Pager": v.pager(total), "Status": string(status), "Tabs": tabs, "Decided": decided})
}

// An outcome is how a request now stands that the visitor has just voted on.
type outcome struct {
	*approvals.Approval
	Invocation *invocations.Invocation
}

func (v *visit) justDecided() (*outcome, error) {
	if v.value("decided") == "" {
		return nil, nil
	}
	approval, err := v.console.Approvals.Get(v.ctx, v.caller, v.value("decided"), 0)
	if err != nil || approval.FreeStanding() {
		return &outcome{Approval: approval}, err
	}
	inv, err := v.console.Invocations.Get(v.ctx, v.caller, approval.InvocationID, 0)
	return &outcome{approval, inv}, err
}

// A card is one request, whole, with what its decider should know.
type card struct {
	*invocations.Review
	// Rest is what a free-standing request has beside its editable input.
	Request, Rest, Context shownRequest
	Changes                []change
	Digest                 string
}

func (v *visit) newCard(review *invocations.Review, stored bool) card {
	c := card{Review: review, Context: showMembers(review.Context, nil), Digest: hex.EncodeToString(review.RequestDigest)}
	switch {
	case !review.FreeStanding():
		c.Request = v.showRequest(review.Invocation, review.Outline, stored)
	case review.Editable():
		c.Request, c.Rest = showMembers(review.Input(), nil), showMembers(without(review.Payload, "input", "editable"), nil)
	default:
		c.Request = showMembers(review.Payload, nil)
	}
	if review.Edit != nil {
		c.Changes = changes(review.Fields(), review.Edit.From, review.Edit.To)
	}
	return c
}

// Open reports whether the visitor can vote on it.
func (c card) Open() bool { return c.Status == approvals.Pending && c.Barred == nil }

func (c card) actors() []journal.Actor {
	actors := []journal.Actor{auth.KeyActor(c.AskerKeyID)}
	for _, vote := range c.Votes {
		actors = append(actors, vote.By)
	}
	if c.DeniedBefore != nil {
		actors = append(actors, c.DeniedBefore.Vote.By)
	}
	return actors
}

func reviewOne(v *visit) error { return v.review([]string{v.id()}) }

func reviewSelected(v *visit) error {
	if len(v.r.Form["id"]) == 0 {
		return v.finish("/inbox", "Tick the requests that you want to review together.", nil)
	}
	return v.review(v.r.Form["id"])
}

// review offers votes only on the requests that it shows whole.
func (v *visit) review(ids []string) error {
	var cards, open []card
	var actors []journal.Actor
	for size := 0; len(cards) < min(len(ids), pageSize) && size < reviewBytes; {
		review, err := v.console.Invocations.Review(v.ctx, v.caller, ids[len(cards)], nil)
		if err != nil {
			return err
		}
		c := v.newCard(review, true)
		if cards, actors, size = append(cards, c), append(actors, c.actors()...), size+len(c.CurrentPayload()); c.Open() {
			open = append(open, c)
		}
	}
	if err := v.learnNames(actors...); err != nil {
		return err
	}
	return v.render("review", "Review", data{
		"Cards": cards, "Open": open, "Unvoted": slices.DeleteFunc(slices.Clone(open), func(c card) bool { return c.Voted }),
		"Note": v.value("note"), "LeftOut": len(ids) - len(cards), "Address": v.Base + "/review?" + url.Values{"id": ids}.Encode(),
	})
}

// decide casts one vote on each request, named with the digest that was shown.
func decide(v *visit) error {
	seen, a := v.r.PostForm["seen"], &answers{visit: v}
	ballot := approvals.Ballot{Approve: v.value("vote") == "approve", Note: a.optional("note")}
	if a.on("input") {
		ballot.Input = []byte(v.value("input"))
		a.err = strictjson.Check(ballot.Input)
	}
	if len(seen) == 0 || len(seen) > pageSize || ballot.Input != nil && len(seen) > 1 || !ballot.Approve && v.value("vote") != "deny" {
		a.err = problem.New(problem.Validation, "The form is not one of ours.", "Open the request again from the inbox.")
	}
	if a.err != nil {
		return a.err
	}
	ids, faults := v.castAll(seen, ballot)
	var failed []string
	for i, fault := range faults {
		if fault != nil {
			failed = append(failed, ids[i])
			v.complain(fault)
		}
	}
	switch {
	case len(failed) == 0 && len(ids) == 1:
		return v.redirect(v.Base + "/inbox?decided=" + ids[0])
	case len(failed) == 0:
		return v.finish("/inbox", "You "+verb(ballot.Approve)+" "+counted(len(ids), "request")+".", nil)
	case v.Problem.Details["field"] == "requestDigest":
		v.Problem = problem.New(problem.Conflict, "Someone edited the request after you opened it, so your vote was not cast.", "It is below as it is now.")
	}
	if len(ids) > 1 {
		v.Problem = problem.New(v.Problem.Code, "Your vote counted on "+number(len(ids)-len(failed))+" of "+counted(len(ids), "request")+
			", and the rest are below. Of the last: "+v.Problem.Cause, v.Problem.Fix)
	}
	return v.review(failed)
}

// castAll votes side by side, so that the votes share commits.
func (v *visit) castAll(seen []string, ballot approvals.Ballot) (ids []string, faults []error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), gradePatience)
	defer cancel()
	ids, faults = make([]string, len(seen)), make([]error, len(seen))
	var votes sync.WaitGroup
	for i, one := range seen {
		id, digest, _ := strings.Cut(one, " ")
		ids[i] = id
		votes.Go(func() {
			ballot := ballot
			ballot.RequestDigest = &digest
			_, _, faults[i] = v.console.Invocations.Decide(ctx, v.caller, idempotency.Key{}, id, ballot)
		})
	}
	votes.Wait()
	return ids, faults
}

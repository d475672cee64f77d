package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/api/wire"
	"anlyond/internal/strictjson"
)

type approvalCommands struct {
	List    listApprovals `cmd:"" help:"List the requests that are waiting."`
	Show    showApproval  `cmd:"" help:"Show a request whole."`
	Approve approve       `cmd:"" help:"Approve a request, or an edit of it. The last approval sends it."`
	Deny    deny          `cmd:"" help:"Deny a request."`
}

type listApprovals struct {
	Status string `default:"pending" enum:"pending,approved,denied,expired,all" help:"One of: ${enum}."`
	listFlags
}

func (c listApprovals) Run(ctx context.Context) error {
	filter := filterOf(map[string]string{"status": strings.TrimSuffix(c.Status, "all")})
	return list(ctx, c.listFlags, "/approvals", filter, []string{"ID", "STATUS", "VOTES", "ASKED", "BY", "TITLE"}, func(a *wire.Approval) []string {
		return []string{a.ID, string(a.Status), votes(a), moment(a.CreatedAt), cell(actorName(a.RequestedBy)), cell(a.Title)}
	})
}

func votes(a *wire.Approval) string {
	return fmt.Sprintf("%d of %d", a.ApprovedCount, a.RequiredApprovals)
}

func actorName(actor wire.Actor) string {
	return cmp.Or(orEmpty(actor.DisplayName), orEmpty(actor.ID), actor.Type)
}

type showApproval struct {
	ID reference `arg:"" help:"The approval's id."`
	remoteFlags
}

func (c showApproval) Run(ctx context.Context) error {
	_, err := ask(ctx, c.remoteFlags, http.MethodGet, c.ID.in("/approvals"), nil, func(a *wire.Approval) error {
		if err := approvalSheet(a).print(); err != nil || a.Status != wire.ApprovalStatusPending {
			return err
		}
		say("\nTo approve just what is shown:\n  anlyond approvals approve %s --digest %s", a.ID, a.RequestDigest)
		return nil
	})
	return err
}

func approvalSheet(a *wire.Approval) *sheet {
	var s sheet
	s.add("Title", a.Title)
	s.add("Description", orEmpty(a.Description))
	s.add("Status", fmt.Sprintf("%s, with %s approvals", a.Status, votes(a)))
	s.add("Asked", moment(a.CreatedAt)+" by "+actorName(a.RequestedBy))
	if a.Status == wire.ApprovalStatusPending {
		s.add("Expires", moment(a.ExpiresAt))
	}
	s.add("Policy", orEmpty(a.PolicyExplanation))
	s.add("Only for", strings.Join(a.Approvers, ", "))
	for _, vote := range a.Votes {
		s.add("Vote", strings.TrimSpace(fmt.Sprintf("%s, by %s. %s", vote.Decision, actorName(vote.DecidedBy), orEmpty(vote.Note))))
	}
	if denial := a.DeniedBefore; denial != nil {
		s.add("Denied before", strings.TrimSpace(moment(denial.DecidedAt)+". "+orEmpty(denial.Note)))
	}
	s.addJSON("The agent's own words, which nothing has checked", a.Context)
	if a.Edit != nil {
		s.add("Edited", moment(a.Edit.EditedAt)+" by "+actorName(a.Edit.EditedBy))
		s.addJSON("Before the edit", a.Edit.From)
	}
	if a.Kind != "action" {
		s.addJSON("Payload", a.Payload)
		return &s
	}
	payload := gjson.ParseBytes(a.Payload)
	s.add("Invocation", payload.Get("invocationId").Str)
	s.addJSON("Depends on", jsontext.Value(payload.Get("dependsOn").Raw))
	s.add("Compensates", payload.Get("compensates").Str)
	s.addJSON("Input", jsontext.Value(payload.Get("input").Raw))
	for _, fact := range payload.Get("review").Array() {
		s.add(fact.Get("label").Str, fact.Get("value").Str)
	}
	return &s
}

type ballotFlags struct {
	ID     reference `arg:"" help:"The approval's id."`
	Note   *string   `help:"Why. The model reads a denial's note."`
	Digest *string   `help:"What show printed. The vote is refused if the request is no longer that one."`
	remoteFlags
}

func (f ballotFlags) cast(ctx context.Context, vote string, input jsontext.Value) (*wire.Decided, error) {
	ballot := struct {
		Note   *string        `json:"note,omitzero"`
		Digest *string        `json:"requestDigest,omitzero"`
		Input  jsontext.Value `json:"input,omitzero"`
	}{f.Note, f.Digest, input}
	return ask(ctx, f.remoteFlags, http.MethodPost, f.ID.in("/approvals")+"/"+vote, ballot, func(decided *wire.Decided) error {
		var s sheet
		s.add("Status", fmt.Sprintf("%s, with %s approvals", decided.Approval.Status, votes(&decided.Approval)))
		if receipt := decided.Invocation; receipt != nil {
			s.add("Invocation", receipt.ID)
			s.add("Grade", string(receipt.Grade))
			s.add("The agent is told", receipt.Guidance)
		}
		return s.print()
	})
}

type approve struct {
	Input *string `placeholder:"FILE" help:"A JSON file with the whole new input, to approve in place of the agent's; - for standard input."`
	ballotFlags
}

func (c approve) Run(ctx context.Context) error {
	var input jsontext.Value
	if c.Input != nil {
		content, err := readInput(ctx, *c.Input, 1<<20)
		if input = jsontext.Value(content); err == nil {
			err = strictjson.CheckAt("input", input, strictjson.MaxDepth)
		}
		if err != nil {
			return mistake{err}
		}
	}
	switch decided, err := c.cast(ctx, "approve", input); {
	case err != nil:
		return err
	case decided.Invocation != nil:
		return exitByGrade(decided.Invocation.Grade)
	case decided.Approval.Status == wire.ApprovalStatusPending:
		return exitNotYet
	case decided.Approval.Status != wire.ApprovalStatusApproved:
		return exitNotDone
	default:
		return nil
	}
}

type deny struct{ ballotFlags }

func (c deny) Run(ctx context.Context) error {
	_, err := c.cast(ctx, "deny", nil)
	return err
}

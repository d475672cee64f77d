package invocations

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/approvals"
	"anlyond/internal/policies"
	"anlyond/internal/problem"
)

// A proposal is an approver's input, as it would stand in the place of the request.
type proposal struct {
	input, replaces jsontext.Value
	digest          []byte
	verdict         policies.Verdict
	// The rest is empty for a free-standing request.
	bindingDigest string
	facts         []adapters.Fact
	fields        []adapters.Field
}

// tryEdit puts new input in the place of an approval's request, and reports whether that differs.
// It needs the approval whole, and takes a nil invocation with a free-standing one.
func (r *rules) tryEdit(approval *approvals.Approval, inv *Invocation, d *draft, input jsontext.Value) (edited bool, err error) {
	var p *proposal
	if inv == nil {
		p, err = r.proposeQuestion(approval, input)
	} else {
		p, err = r.proposeRequest(inv, d, input)
	}
	if p == nil {
		return false, err
	}
	if p.verdict.Effect == policies.AutoDeny {
		return false, problem.New(problem.Conflict, "The edit was not made. "+p.verdict.Policy.Explanation, "Edit it another way, or deny it.").With("field", "input")
	}
	edit := approvals.Edit{From: p.replaces, FromDigest: approval.RequestDigest}
	if approval.Edit != nil {
		edit = *approval.Edit
	}
	edit.To, edit.BindingDigest, edit.Facts = p.input, p.bindingDigest, p.facts
	edit.Summary = approvals.Summarise(edit.From, p.input, p.fields)
	approval.Edit, approval.RequestDigest = &edit, p.digest
	approval.Rejudge(p.verdict.Quorum, p.verdict.Policy)
	approval.Lapse(func(approvals.Vote) bool { return true })
	return true, nil
}

// proposeRequest returns nil if the input is the invocation's own.
func (r *rules) proposeRequest(inv *Invocation, d *draft, input jsontext.Value) (*proposal, error) {
	action := r.actions[inv.ActionID]
	if action == nil {
		return nil, problem.New(problem.Conflict, "This request's action has been deleted.", "Deny it.")
	}
	if err := d.prepare(action, input); err != nil || bytes.Equal(d.digest, inv.RequestDigest) {
		return nil, err
	}
	if d.Target.Pin != inv.Target.Pin {
		return nil, problem.New(problem.Conflict, "This request's action has been changed, and would send something that you have not seen.", "Deny it, and have it asked again.")
	}
	return &proposal{
		input: d.Input, replaces: inv.Request, digest: d.digest, verdict: r.judge(action, d, inv.RequestedBy),
		bindingDigest: bindingDigest(inv.Salt, d.digest), facts: action.Operation.Describe(d.Input), fields: action.Operation.Profile().Fields,
	}, nil
}

// proposeQuestion is proposeRequest for a free-standing approval.
func (r *rules) proposeQuestion(approval *approvals.Approval, input jsontext.Value) (*proposal, error) {
	if !approval.Editable() {
		return nil, problem.Invalid("input", `cannot change a free-standing request unless its payload has "editable": true and an object "input", since its asker would go on with its own`,
			"Deny it, with a note that says what to change.")
	}
	edited := Question{Title: approval.Title, Description: approval.Description, Payload: approval.PayloadWith(input)}
	digest, err := edited.digest()
	if err != nil || bytes.Equal(digest, approval.RequestDigest) {
		return nil, err
	}
	return &proposal{input: input, replaces: approval.Input(), digest: digest, verdict: r.judgeQuestion(edited.Payload, &draft{}, approval.AskerKeyID)}, nil
}

func (inv *Invocation) adopt(edit *approvals.Edit, d *draft) {
	inv.Edit, inv.Request, inv.RequestDigest, inv.Target, inv.Impact = edit, d.Input, d.digest, d.Target, d.Impact
}

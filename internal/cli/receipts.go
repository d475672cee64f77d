package cli

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"anlyond/internal/api/wire"
	"anlyond/internal/remote"
)

type receiptCommands struct {
	List listReceipts `cmd:"" help:"List invocations."`
	Show showReceipt  `cmd:"" help:"Show one invocation. The exit code gives its grade."`
}

type listReceipts struct {
	Action string `placeholder:"NAME" help:"Only this action's."`
	Grade  string `default:"" enum:",pending,confirmed,acknowledged,unknown,failed,refused,denied" placeholder:"GRADE" help:"Only those with this grade, such as unknown."`
	listFlags
}

func (c listReceipts) Run(ctx context.Context) error {
	filter := filterOf(map[string]string{"action": c.Action, "grade": c.Grade})
	return list(ctx, c.listFlags, "/actions/effects", filter, []string{"ID", "GRADE", "ASKED", "ACTION", "OPERATION KEY"}, func(e *wire.Effect) []string {
		return []string{e.InvocationID, string(e.Grade), moment(e.CreatedAt), e.Action.Name, cell(e.OperationKey)}
	})
}

type showReceipt struct {
	ID   reference `arg:"" help:"The invocation's id."`
	Wait span      `placeholder:"SPAN" help:"How long to wait while it is pending, such as 10m."`
	remoteFlags
}

func (c showReceipt) Run(ctx context.Context) error {
	server, err := c.server()
	if err != nil {
		return err
	}
	var receipt remote.Answer[wire.Invocation]
	for deadline := time.Now().Add(time.Duration(c.Wait)); ; {
		// The server shortens a wait that is longer than it allows.
		seconds := strconv.Itoa(int(math.Ceil(max(0, time.Until(deadline).Seconds()))))
		if receipt, err = remote.Call[wire.Invocation](ctx, server, http.MethodGet, c.ID.in("/actions/invocations")+"?waitSeconds="+seconds, nil); err != nil {
			return err
		}
		if receipt.Data.Grade != wire.GradePending || !time.Now().Before(deadline) {
			break
		}
	}
	effect, err := ask(ctx, c.remoteFlags, http.MethodGet, "/actions/effects/"+receipt.Data.EffectID, nil, func(e *wire.EffectDetail) error { return receiptSheet(e).print() })
	if err != nil {
		return err
	}
	return exitByGrade(effect.Grade)
}

func receiptSheet(e *wire.EffectDetail) *sheet {
	var s sheet
	s.add("Action", e.Action.Name)
	s.add("Operation key", e.OperationKey)
	s.add("Asked", moment(e.CreatedAt))
	s.add("Grade", string(e.Grade))
	s.add("Reason", orEmpty(e.RejectionReason))
	s.add("Delivery", orEmpty(e.Delivery))
	s.add("The agent is told", e.Guidance)
	s.add("Approval", orEmpty(e.ApprovalID))
	s.add("Provider's id", orEmpty(e.ProviderReference))
	s.addJSON("Input", e.Request)
	for _, evidence := range e.Evidence {
		s.add(fmt.Sprintf("Evidence, %s", moment(evidence.ObservedAt)), evidence.Summary)
	}
	return &s
}

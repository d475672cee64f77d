package mcp

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/api"
	"anlyond/internal/auth"
	"anlyond/internal/invocations"
	"anlyond/internal/receipts"
)

// A call answers "pending" after this, which leaves a second of the five that it may take.
const patience = 4 * time.Second

func (d *door) actionTools() []tool {
	return []tool{
		newTool(about{
			name: "list_actions", scope: auth.ActionsRead, description: "Lists the actions that can be asked for, each with the schema of its input.",
		}, d.listActions),
		newTool(about{
			name: "invoke_action", scope: auth.ActionsInvoke, description: "Asks for an action to be carried out, at most once. Follow the guidance in the result.",
			required: []string{"action", "input"},
			properties: `"action": {"type": "string", "description": "Its name, from list_actions."},
				"input": {"type": "object"},
				"context": {"type": "object", "description": "For a person who reviews it, such as {\"reason\": \"…\"}. It is never sent on."},
				"operationKey": ` + keySchema,
		}, d.invoke),
		newTool(about{
			name: "wait_for_invocation", scope: auth.ActionsRead, description: `Waits for an invocation whose grade is "pending". If it still is, call this again.`,
			required: []string{"invocationId"}, properties: `"invocationId": {"type": "string"}, ` + waitProperty,
		}, d.waitForInvocation),
	}
}

func (d *door) listActions(ctx context.Context, caller auth.Caller, _ struct{}) (any, error) {
	type listed struct {
		Name             string         `json:"name"`
		Description      *string        `json:"description,omitzero"`
		RequiresApproval bool           `json:"requiresApproval"`
		InputSchema      jsontext.Value `json:"inputSchema,omitzero"`
	}
	all, err := d.enabledActions(ctx, caller)
	shown := make([]listed, len(all))
	for i, action := range all {
		shown[i] = listed{action.Name, action.Description, action.RequiresApproval, action.Operation.Profile().InputSchema}
	}
	return map[string]any{"actions": shown}, err
}

type invocationArguments struct {
	Action       string         `json:"action"`
	Input        jsontext.Value `json:"input"`
	Context      jsontext.Value `json:"context"`
	OperationKey string         `json:"operationKey"`
}

func (d *door) invoke(ctx context.Context, caller auth.Caller, arguments invocationArguments) (any, error) {
	if err := d.checkOwnTool(ctx, caller, arguments.Action); err != nil {
		return nil, err
	}
	ask := invocations.Ask{Action: arguments.Action, Input: arguments.Input, Context: arguments.Context, CatchRepeats: true, Patience: patience}
	if arguments.OperationKey != "" { // models fill in what they mean to leave out
		ask.OperationKey = &arguments.OperationKey
	}
	done, err := d.Invocations.Invoke(ctx, caller, ask)
	if err != nil {
		return nil, err
	}
	shown := receiptOf(ctx, done.Invocation)
	if shown.Repeat = done.Repeat; done.Repeat {
		shown.Guidance = "This is a repeat of an earlier call, and nothing new was done; a new operationKey would act again. Of the earlier call: " + shown.Guidance
	}
	return shown, nil
}

type waitArguments struct {
	InvocationID string `json:"invocationId"`
	WaitSeconds  *int   `json:"waitSeconds"`
}

func (d *door) waitForInvocation(ctx context.Context, caller auth.Caller, arguments waitArguments) (any, error) {
	inv, err := d.Invocations.Get(ctx, caller, arguments.InvocationID, waitOf(arguments.WaitSeconds))
	if err != nil {
		return nil, err
	}
	return receiptOf(ctx, inv), nil
}

// A receipt is what a model needs of an invocation, since it pays for each word.
type receipt struct {
	Grade        receipts.Grade `json:"grade"`
	Guidance     string         `json:"guidance"`
	Repeat       bool           `json:"repeat,omitzero"`
	InvocationID string         `json:"invocationId"`
	OperationKey string         `json:"operationKey"`
	ApprovalID   *string        `json:"approvalId,omitzero"`
	Body         *string        `json:"body,omitzero"`
}

func receiptOf(ctx context.Context, inv *invocations.Invocation) *receipt {
	api.Concerns(ctx, inv)
	return &receipt{
		Grade: inv.State.View().Grade, Guidance: inv.Guidance(), InvocationID: inv.ID, OperationKey: inv.OperationKey, ApprovalID: inv.ApprovalID, Body: inv.ResponseBody,
	}
}

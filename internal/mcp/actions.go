package mcp

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"anlyond/internal/actions"
	"anlyond/internal/auth"
	"anlyond/internal/problem"
)

const actionPrefix, keyMember = "action_", "operationKey"

// Some models' APIs refuse every tool if one has a longer name.
const longestToolName = 64

const keySchema = `{"type": "string", "description": "Names this one effect, such as refund:order-17, which then happens at most once. ` +
	`If left out, an identical call within ten minutes returns the first. Give a new one only to act again on purpose."}`

// toolsOfActions returns a tool for each enabled action, whose arguments are its input and an operation key.
func (d *door) toolsOfActions(ctx context.Context, caller auth.Caller) (tools []*sdk.Tool, err error) {
	if !caller.May(auth.ActionsInvoke) || !caller.May(auth.ActionsRead) {
		return nil, nil
	}
	all, err := d.enabledActions(ctx, caller)
	for _, action := range all {
		profile := action.Operation.Profile()
		schema, ok := schemaOfTool(&action)
		if !ok {
			continue
		}
		description := profile.Method + " " + profile.Host
		if action.Description != nil {
			description = *action.Description
		}
		if action.RequiresApproval {
			description += "\nA person must approve each call."
		}
		tools = append(tools, &sdk.Tool{
			Name: actionPrefix + action.Name, Description: description, InputSchema: jsontext.Value(schema),
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: profile.OnlyReads},
		})
	}
	return tools, err
}

func (d *door) enabledActions(ctx context.Context, caller auth.Caller) (enabled []actions.Action, err error) {
	all, err := d.Actions.List(ctx, caller)
	for _, action := range all {
		if action.Enabled && action.Usable() {
			enabled = append(enabled, action)
		}
	}
	return enabled, err
}

// schemaOfTool reports false for an action that gets no tool of its own, and so takes invoke_action.
func schemaOfTool(action *actions.Action) (schema []byte, ok bool) {
	input := action.Operation.Profile().InputSchema
	if input.Kind() != '{' {
		input = jsontext.Value("{}")
	}
	// Each of these may give the operation key another meaning, or forbid it.
	clashes := gjson.GetManyBytes(input, "properties."+keyMember, "$ref", "allOf", "anyOf", "oneOf", "if", "not")
	if slices.ContainsFunc(clashes, gjson.Result.Exists) || len(actionPrefix+action.Name) > longestToolName {
		return nil, false
	}
	schema, err := sjson.SetBytes(input, "type", "object") // MCP asks for it, and every input is one
	if err == nil {
		schema, err = sjson.SetRawBytes(schema, "properties."+keyMember, []byte(keySchema))
	}
	return schema, err == nil
}

type ownToolKey struct{}

// checkOwnTool refuses a call through a tool that is not offered, which may have taken a member of the input for the key.
func (d *door) checkOwnTool(ctx context.Context, caller auth.Caller, name string) error {
	if ctx.Value(ownToolKey{}) == nil {
		return nil
	}
	action, err := d.Actions.Get(ctx, caller, name)
	if err != nil {
		return err
	}
	if _, ok := schemaOfTool(action); !ok {
		return problem.New(problem.NotFound, "This action has no tool of its own.", "Call it through invoke_action.")
	}
	return nil
}

// asInvokeAction turns the call of an action's own tool into one of invoke_action, and leaves any other alone.
func asInvokeAction(ctx context.Context, call *sdk.CallToolParamsRaw) (context.Context, error) {
	name, ok := strings.CutPrefix(call.Name, actionPrefix)
	if !ok {
		return ctx, nil
	}
	given := orEmpty(call.Arguments)
	arguments := map[string]any{"action": name, "input": jsontext.Value(given)}
	if key := gjson.GetBytes(given, keyMember); key.Exists() {
		input, err := sjson.DeleteBytes(given, keyMember)
		if err != nil {
			return ctx, err
		}
		arguments["input"], arguments[keyMember] = jsontext.Value(input), jsontext.Value(key.Raw)
	}
	encoded, err := json.Marshal(arguments)
	call.Name, call.Arguments = "invoke_action", encoded
	return context.WithValue(ctx, ownToolKey{}, true), err
}

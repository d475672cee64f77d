package mcp

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"anlyond/internal/actions"
	"anlyond/internal/auth"
)

const actionPrefix, keyMember = "action_", "operationKey"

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
		schema, ok := withOperationKey(profile.InputSchema)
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

// withOperationKey reports false if the input has a member of that name itself. Such an action takes invoke_action.
func withOperationKey(input jsontext.Value) (schema []byte, ok bool) {
	if input.Kind() != '{' {
		input = jsontext.Value("{}")
	}
	if gjson.GetBytes(input, "properties."+keyMember).Exists() {
		return nil, false
	}
	schema, err := sjson.SetBytes(input, "type", "object") // MCP asks for it, and every input is one
	if err == nil {
		schema, err = sjson.SetRawBytes(schema, "properties."+keyMember, []byte(keySchema))
	}
	return schema, err == nil
}

// asInvokeAction turns the call of an action's own tool into one of invoke_action, and leaves any other alone.
func asInvokeAction(call *sdk.CallToolParamsRaw) error {
	name, ok := strings.CutPrefix(call.Name, actionPrefix)
	if !ok {
		return nil
	}
	given := orEmpty(call.Arguments)
	arguments := map[string]any{"action": name, "input": jsontext.Value(given)}
	if key := gjson.GetBytes(given, keyMember); key.Exists() {
		input, err := sjson.DeleteBytes(given, keyMember)
		if err != nil {
			return err
		}
		arguments["input"], arguments[keyMember] = jsontext.Value(input), jsontext.Value(key.Raw)
	}
	encoded, err := json.Marshal(arguments)
	call.Name, call.Arguments = "invoke_action", encoded
	return err
}

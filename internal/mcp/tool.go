package mcp

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"anlyond/internal/api"
	"anlyond/internal/auth"
	"anlyond/internal/strictjson"
)

// The longest is under a minute, which is when many clients and proxies give up.
const usualWait, longestWait = 45, 55

const waitProperty = `"waitSeconds": {"type": "integer", "description": "The longest to wait: 45 if left out, and at most 55."}`

// A tool is offered to the keys that hold its scope. The service that it calls is what refuses the others.
type tool struct {
	*sdk.Tool
	scope  auth.Scope
	handle sdk.ToolHandler
}

type about struct {
	name, description string
	// properties is the members of the schema's object of that name.
	properties string
	required   []string
	scope      auth.Scope
}

func newTool[Arguments any](a about, run func(context.Context, auth.Caller, Arguments) (any, error)) tool {
	schema := map[string]any{"type": "object", "additionalProperties": false, "properties": jsontext.Value("{" + a.properties + "}")}
	if a.required != nil {
		schema["required"] = a.required
	}
	onlyReads := a.scope == auth.ActionsRead || a.scope == auth.ApprovalsRead
	return tool{
		Tool:  &sdk.Tool{Name: a.name, Description: a.description, InputSchema: schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: onlyReads}},
		scope: a.scope,
		handle: func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			var arguments Arguments
			if err := strictjson.Decode("", orEmpty(call.Params.Arguments), &arguments); err != nil {
				return refusal(ctx, err), nil
			}
			answer, err := run(ctx, api.CallerOf(ctx), arguments)
			if err != nil {
				return refusal(ctx, err), nil
			}
			encoded, err := api.Encode(answer)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(encoded)}}, StructuredContent: jsontext.Value(encoded)}, err
		},
	}
}

func orEmpty(arguments []byte) []byte {
	if len(arguments) == 0 || string(arguments) == "null" {
		return []byte("{}")
	}
	return arguments
}

// refusal is a result and not a protocol error, so that the model reads it and can correct its call.
func refusal(ctx context.Context, err error) *sdk.CallToolResult {
	known, _ := api.Explain(ctx, err)
	return &sdk.CallToolResult{
		IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: known.Error()}},
		StructuredContent: map[string]any{"code": known.Code, "message": known.Error(), "details": known.Details},
	}
}

func waitOf(seconds *int) time.Duration {
	if seconds == nil {
		return usualWait * time.Second
	}
	return time.Duration(min(max(*seconds, 0), longestWait)) * time.Second
}

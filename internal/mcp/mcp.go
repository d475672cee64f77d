// Package mcp is the door for MCP clients. Like the others, it translates and holds no rule of its own.
package mcp

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"anlyond/internal/api"
	"anlyond/internal/release"
	"anlyond/internal/tracing"
)

const instructions = `These tools act in the real world, through anlyond, which may first ask a person.
Each result has a grade and guidance: follow the guidance. While the grade is "pending", call wait_for_invocation, and do not ask again.`

type door struct {
	*api.API
	tools map[string]tool
}

// Handler serves MCP without sessions, so that any replica can take any request. Requests must have passed the API's Admit.
func Handler(services *api.API) http.Handler {
	d := &door{API: services, tools: map[string]tool{}}
	server := sdk.NewServer(&sdk.Implementation{Name: "anlyond", Version: release.Name()}, &sdk.ServerOptions{
		Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	for _, t := range slices.Concat(d.actionTools(), d.approvalTools()) {
		d.tools[t.Name] = t
		server.AddTool(t.Tool, t.handle)
	}
	server.AddReceivingMiddleware(d.tailor)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
		// A web page that reaches this address has no key, and a proxy on the same machine must get through.
		DisableLocalhostProtection: true,
	})
}

// tailor makes one server look to each key like its own.
func (d *door) tailor(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		defer func() { // the SDK runs this on a goroutine of its own, where a panic would end the process
			if broken := recover(); broken != nil {
				known, _ := api.Explain(ctx, fmt.Errorf("panic: %v\n%s", broken, debug.Stack()))
				result, err = nil, known
			}
		}()
		if call, ok := request.(*sdk.CallToolRequest); ok && call.Params != nil {
			if ctx, err = asInvokeAction(ctx, call.Params); err != nil {
				return nil, err
			}
		}
		ctx = d.continueTrace(ctx, method, request)
		result, err = next(ctx, method, request)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			if err := d.offer(ctx, list); err != nil {
				known, _ := api.Explain(ctx, err)
				return nil, known
			}
		}
		return result, err
	}
}

// continueTrace reads _meta, which is where the official clients put their trace.
func (d *door) continueTrace(ctx context.Context, method string, request sdk.Request) context.Context {
	var traceparent string
	if params := request.GetParams(); params != nil && !reflect.ValueOf(params).IsNil() {
		traceparent, _ = params.GetMeta()[tracing.Parent].(string)
	}
	if call, ok := request.(*sdk.CallToolRequest); ok && call.Params != nil && d.tools[call.Params.Name].Tool != nil {
		method += " " + call.Params.Name
	}
	return api.ContinueTrace(ctx, traceparent, method)
}

// offer leaves in a list the tools that the key can use, and adds one for each action.
func (d *door) offer(ctx context.Context, list *sdk.ListToolsResult) error {
	caller := api.CallerOf(ctx)
	list.CacheScope = "private"
	list.Tools = slices.DeleteFunc(list.Tools, func(t *sdk.Tool) bool { return !caller.May(d.tools[t.Name].scope) })
	own, err := d.toolsOfActions(ctx, caller)
	list.Tools = append(list.Tools, own...)
	return err
}

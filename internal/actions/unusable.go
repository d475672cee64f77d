package actions

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

// bind gives a stored version its operation. One that this build cannot
// configure, say because a newer one wrote it, fails alone: it can still be
// listed and deleted, and the environment's other work goes on.
func (s Service) bind(version *Version) {
	var err error
	if version.Operation, err = s.Adapters.Configure(version.Adapter, version.Config, version.SecretName); err != nil {
		version.Operation = unusable{cause: err}
	}
}

// Usable reports whether this build can run the version.
func (v *Version) Usable() bool {
	_, cannot := v.Operation.(unusable)
	return !cannot
}

type unusable struct{ cause error }

func (unusable) Profile() *adapters.Profile {
	return &adapters.Profile{InputSchema: jsontext.Value("{}")}
}

func (u unusable) Prepare(jsontext.Value) (adapters.Request, error) {
	return adapters.Request{}, problem.New(problem.Conflict, "This version of anlyond cannot run the action ("+u.cause.Error()+").",
		"An operator must upgrade anlyond, or define the action again.")
}

func (unusable) Describe(jsontext.Value) []adapters.Fact { return nil }

func (unusable) Send(context.Context, adapters.Call) adapters.Answer {
	return adapters.Answer{Outcome: adapters.NotNow, Explanation: "this version of anlyond cannot run its action"}
}

func (unusable) ReadBack(context.Context, adapters.Call, string) adapters.Finding {
	return adapters.NotReadBack("this version of anlyond cannot run its action")
}

func (u unusable) Search(ctx context.Context, call adapters.Call, _ adapters.Span, _ string) adapters.Finding {
	return u.ReadBack(ctx, call, "")
}

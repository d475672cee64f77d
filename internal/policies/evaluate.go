package policies

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/problem"
)

// A Trial is a request that nobody has made.
type Trial struct {
	Kind string
	// Each of these may be empty. Agent and User are as in a Rule.
	ActionName, Agent, User string
	Payload                 jsontext.Value
}

// An Evaluation is the verdict on a trial.
type Evaluation struct {
	Verdict
	// Limitations says how a real request could fare otherwise.
	Limitations []string
}

// Evaluate judges a trial as it would a real request. It changes nothing.
func (s Service) Evaluate(ctx context.Context, caller auth.Caller, trial Trial) (Evaluation, error) {
	switch err := caller.Require(auth.PoliciesRead); {
	case err != nil:
		return Evaluation{}, err
	case trial.Kind != Action && trial.Kind != Custom:
		return Evaluation{}, problem.Invalid("kind", "is missing or not known", problem.OneOf(Action, Custom))
	case (trial.Kind == Action) != (trial.ActionName != ""):
		return Evaluation{}, problem.Invalid("actionName", "does not go with the kind", "Give it for the kind action, and only then.")
	case trial.Payload == nil:
		trial.Payload = jsontext.Value("{}")
	case trial.Payload.Kind() != '{':
		return Evaluation{}, problem.Invalid("payload", "is not an object", "Give the request's input.")
	}
	var active *Active
	var roster *auth.Roster
	if err := db.InSnapshot(ctx, s.Pool, func(_ context.Context, tx *db.Tx) error {
		active, roster = Load(tx, caller.EnvironmentID), auth.LoadRoster(tx, caller.EnvironmentID)
		return nil
	}); err != nil {
		return Evaluation{}, err
	}
	request := Request{ActionName: trial.ActionName, Request: adapters.Request{Input: trial.Payload}}
	if err := request.setAsker(roster, trial); err != nil {
		return Evaluation{}, err
	}
	var limitations []string
	if trial.Kind == Action {
		limitations = []string{"The action's own requiresApproval, the limits and the halt switch are left out."}
		operations, err := s.Actions.Operations(ctx, s.Pool, caller.EnvironmentID)
		operation := operations[trial.ActionName]
		if operation == nil {
			return Evaluation{}, cmp.Or[error](err, problem.Missing("action named", trial.ActionName))
		}
		request.Fields = operation.Profile().Fields
		// A payload with only the members that matter is judged as it stands.
		if normalised, err := operation.Prepare(trial.Payload); err == nil {
			request.Request = normalised
		} else {
			limitations = append(limitations, "The action would refuse this payload, so it was not normalised or counted: "+err.Error())
		}
	}
	return Evaluation{active.Judge(request), limitations}, nil
}

func (r *Request) setAsker(roster *auth.Roster, trial Trial) error {
	asker := auth.Key{}
	if trial.Agent != "" {
		key := roster.KeyNamed(trial.Agent)
		if key == nil {
			return noSuchKey("agentId")
		}
		asker = *key
	}
	if trial.User != "" {
		asker.OwnerEmail = new(auth.FoldEmail(trial.User))
	}
	r.Asker = &asker
	return nil
}

func noSuchKey(field string) error {
	return problem.Invalid(field, "is not a key of this environment", "Give the name or the id of the key that asks.")
}

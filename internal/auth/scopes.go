package auth

import (
	"slices"

	"anlyond/internal/problem"
)

// A Scope is one permission. None implies another.
type Scope string

// The scopes that routes ask for.
const (
	ActionsRead      Scope = "actions:read"
	ActionsWrite     Scope = "actions:write"
	ActionsInvoke    Scope = "actions:invoke"
	ActionsGovern    Scope = "actions:govern"
	ActionsResolve   Scope = "actions:resolve"
	ApprovalsRead    Scope = "approvals:read"
	ApprovalsWrite   Scope = "approvals:write"
	ApprovalsDecide  Scope = "approvals:decide"
	DeadLettersRead  Scope = "dlq:read"
	DeadLettersWrite Scope = "dlq:write"
	EnvironmentsHalt Scope = "environments:halt"
	EventsRead       Scope = "events:read"
	EventsWrite      Scope = "events:write"
	LimitsRead       Scope = "impact-limits:read"
	LimitsWrite      Scope = "impact-limits:write"
	PoliciesRead     Scope = "policies:read"
	PoliciesWrite    Scope = "policies:write"
	SecretsRead      Scope = "secrets:read"
	SecretsWrite     Scope = "secrets:write"
)

// allScopes also has those of the protocol that no route asks for, since a
// key's scopes are fixed when it is made and programs check them by name.
var allScopes = []Scope{
	ActionsGovern, ActionsInvoke, ActionsRead, ActionsResolve, ActionsWrite,
	ApprovalsDecide, ApprovalsRead, ApprovalsWrite, "audit:read", DeadLettersRead, DeadLettersWrite,
	EnvironmentsHalt, EventsRead, EventsWrite, LimitsRead, LimitsWrite,
	PoliciesRead, PoliciesWrite, SecretsRead, SecretsWrite,
}

// Administration is over keys and people. Only an admin has it, and no key can.
const Administration Scope = "administration"

const admin = "admin"

// The roles, from the least that they allow.
var (
	KeyRoles    = []string{"agent", "approver", "operator"}
	PersonRoles = []string{"viewer", "approver", "member", admin}
)

var personScopes = func() map[string][]Scope {
	viewer := []Scope{ActionsRead, ApprovalsRead, DeadLettersRead, EventsRead, LimitsRead, PoliciesRead}
	approver := slices.Concat(viewer, []Scope{ApprovalsDecide})
	member := slices.Concat(approver, []Scope{ActionsResolve, ActionsWrite, EnvironmentsHalt, SecretsRead, SecretsWrite})
	return map[string][]Scope{
		"viewer": viewer, "approver": approver, "member": member,
		admin: slices.Concat(member, []Scope{ActionsGovern, Administration, DeadLettersWrite, EventsWrite, LimitsWrite, PoliciesWrite}),
	}
}()

// RoleScopes returns the scopes of a key's role: agent, approver or operator.
func RoleScopes(role string) ([]Scope, error) {
	switch role {
	case "agent":
		return []Scope{ActionsInvoke, ActionsRead, ApprovalsRead, ApprovalsWrite}, nil
	case "approver":
		return []Scope{ActionsRead, ApprovalsDecide, ApprovalsRead, EventsRead, LimitsRead, PoliciesRead}, nil
	case "operator":
		return slices.DeleteFunc(slices.Clone(allScopes), func(s Scope) bool { return s == ApprovalsDecide || s == ActionsInvoke }), nil
	default:
		return nil, problem.Invalid("role", problem.Quote(role)+" is not known", problem.OneOf(KeyRoles...))
	}
}

func checkScopes(scopes []Scope) error {
	if len(scopes) == 0 {
		return problem.Invalid("scopes", "is empty", problem.OneOf(allScopes...))
	}
	for _, scope := range scopes {
		if !slices.Contains(allScopes, scope) {
			return problem.Invalid("scopes", "has the unknown scope "+problem.Quote(string(scope)), problem.OneOf(allScopes...))
		}
	}
	return nil
}

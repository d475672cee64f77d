package actions

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/textproto"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/egress"
	"anlyond/internal/environments"
	"anlyond/internal/idempotency"
	"anlyond/internal/openapi"
	"anlyond/internal/problem"
	"anlyond/internal/vault"
)

var oneMutation = jsontext.Value(`{"dimension":"resource_mutations","amount":"1","bound":"exact"}`)

// An Import makes a declared action of each operation of an OpenAPI document.
type Import struct {
	Spec    jsontext.Value
	BaseURL string
	Only    []string
	Auth    *ImportAuth
	// RequiresApproval, if set, applies to every operation, and each of Operations to the one that its key names.
	RequiresApproval *bool
	Operations       map[string]Choice
	// Uncounted leaves out the impact of one mutation that a write otherwise declares.
	Uncounted bool
	DryRun    bool
}

// ImportAuth is the header that carries a stored secret, where {{secret}} stands in its value.
type ImportAuth struct{ Header, Secret, Value string }

// A Choice overrides a default. Nil leaves it.
type Choice struct {
	RequiresApproval *bool
	// Impact is a declaration, or null for none.
	Impact jsontext.Value
}

// Imported is what an import did, or would do.
type Imported struct {
	Operations []ImportedOperation
	// Replayed says that the idempotency key had done this already.
	Replayed bool `json:"-"`
}

// An ImportedOperation has an action unless it was skipped.
type ImportedOperation struct {
	Method, Path, Skipped string
	Warnings              []string
	ProposedVerify        jsontext.Value `json:",omitzero"`
	Customised            bool
	Action                *Action
}

// Import creates all the actions that it can, in one transaction. A write
// requires approval unless the caller says otherwise.
func (s Service) Import(ctx context.Context, caller auth.Caller, key idempotency.Key, in Import) (done Imported, err error) {
	if err := caller.Require(auth.ActionsWrite); err != nil {
		return done, err
	}
	if in.Auth != nil {
		if err := caller.Require(auth.SecretsRead); err != nil {
			return done, err
		}
	}
	if done.Operations, err = s.draftAll(ctx, caller, in); err != nil {
		return done, err
	}
	if in.DryRun {
		return done, db.InSnapshot(ctx, s.Pool, func(ctx context.Context, tx *db.Tx) error { return s.admitAll(ctx, tx, caller, done.Operations, true) })
	}
	return environments.Configure(ctx, s.Pool, caller.EnvironmentID, caller.Actor(), func(ctx context.Context, change *environments.Change) (Imported, error) {
		done, replayed, err := idempotency.Once(ctx, change, key, func() (Imported, error) {
			err := s.admitAll(ctx, change.Tx, caller, done.Operations, false)
			for _, one := range done.Operations {
				if err == nil && one.Action != nil {
					save(change, "action.created", one.Action, true)
				}
			}
			return done, err
		})
		for _, one := range done.Operations {
			if replayed && one.Action != nil {
				s.bind(&one.Action.Version)
			}
		}
		done.Replayed = replayed
		return done, err
	})
}

func (a *ImportAuth) headers() (map[string]string, error) {
	if a == nil {
		return nil, nil
	}
	value := cmp.Or(a.Value, "{{secret}}")
	switch {
	case strings.Count(value, "{{secret}}") != 1:
		return nil, problem.Invalid("auth.valueTemplate", "does not hold {{secret}} once", `Write it as "Bearer {{secret}}".`)
	case egress.CheckHeaders(map[string]string{a.Header: value}, nil) != nil:
		return nil, problem.Invalid("auth.headerName", "and its value are not a header that can be sent", "Give one such as Authorization.")
	}
	return map[string]string{textproto.CanonicalMIMEHeaderKey(a.Header): strings.Replace(value, "{{secret}}", "{{secret:"+a.Secret+"}}", 1)},
		vault.CheckName("auth.secretName", a.Secret)
}

// draftAll does the costly part, before any lock is taken.
func (s Service) draftAll(ctx context.Context, caller auth.Caller, in Import) ([]ImportedOperation, error) {
	headers, err := in.Auth.headers()
	if err != nil {
		return nil, err
	}
	operations, err := openapi.Read(in.Spec, openapi.Options{BaseURL: strings.TrimSpace(in.BaseURL), Headers: headers, Only: in.Only})
	if err != nil {
		return nil, err
	}
	chosen, err := in.choices(operations)
	if err != nil {
		return nil, err
	}
	all := make([]ImportedOperation, len(operations))
	var drafts errgroup.Group
	drafts.SetLimit(max(1, runtime.GOMAXPROCS(0)/2)) // sends need the rest
	for i, operation := range operations {
		choice, customised := chosen[operation]
		all[i] = ImportedOperation{operation.Method, operation.Path, operation.Skipped, operation.Warnings, operation.ProposedVerify, customised, nil}
		if operation.Skipped != "" {
			continue
		}
		drafts.Go(func() error {
			edit, err := in.editOf(operation, choice)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			all[i].Action, err = s.Draft(caller.EnvironmentID, edit)
			return all[i].skipFor(err)
		})
	}
	return all, drafts.Wait()
}

func (in Import) choices(operations []*openapi.Operation) (map[*openapi.Operation]Choice, error) {
	chosen := map[*openapi.Operation]Choice{}
	for _, key := range slices.Sorted(maps.Keys(in.Operations)) {
		i := slices.IndexFunc(operations, func(o *openapi.Operation) bool { return key != "" && slices.Contains(o.Keys(), openapi.FoldKey(key)) })
		if i < 0 {
			return nil, openapi.NoSuchOperation("operations", key)
		}
		if _, twice := chosen[operations[i]]; twice {
			return nil, problem.Invalid("operations", "names "+problem.Quote(key)+" in two ways", "Name it once.")
		}
		chosen[operations[i]] = in.Operations[key]
	}
	return chosen, nil
}

func (in Import) editOf(operation *openapi.Operation, choice Choice) (edit Edit, err error) {
	declaration, writes := operation.Declaration, operation.Writes
	if declaration.Impact = choice.Impact; choice.Impact == nil && writes && !in.Uncounted {
		declaration.Impact = oneMutation
	}
	edit = Edit{Name: &operation.Name, Description: &operation.Description, RequiresApproval: cmp.Or(choice.RequiresApproval, in.RequiresApproval, &writes)}
	edit.Declaration, err = json.Marshal(declaration)
	return edit, err
}

// skipFor passes on only an error that is not the operation's own.
func (o *ImportedOperation) skipFor(err error) error {
	known, ok := errors.AsType[*problem.Error](err)
	if !ok {
		return err
	}
	o.Action, o.Skipped = nil, known.Cause
	return nil
}

func (s Service) admitAll(ctx context.Context, tx *db.Tx, caller auth.Caller, all []ImportedOperation, dryRun bool) error {
	var names []string
	for _, one := range all {
		if one.Action != nil {
			names = append(names, one.Action.Name)
		}
	}
	around, err := s.survey(ctx, tx, caller.EnvironmentID, names)
	for i := 0; i < len(all) && err == nil; i++ {
		one := &all[i]
		if one.Action == nil {
			continue
		}
		// A dry run is how one learns which hosts the secret will need.
		if _, unusable := around.keyring.Credentials(one.Action.Operation.Profile()); unusable != nil && dryRun {
			one.Warnings = append(one.Warnings, unusable.Error())
		}
		err = one.skipFor(around.admit(caller, one.Action, !dryRun))
	}
	return err
}

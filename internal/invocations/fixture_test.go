package invocations

import (
	"context"
	"crypto/rand"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"anlyond/internal/actions"
	"anlyond/internal/adapters"
	"anlyond/internal/auth"
	"anlyond/internal/db"
	"anlyond/internal/environments"
	"anlyond/internal/idempotency"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/localpg"
	"anlyond/internal/vault"
	"anlyond/migrations"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// counting is an operation whose input is its amount. The tests play its provider themselves.
type counting struct{ adapters.Operation }

func (counting) Profile() *adapters.Profile {
	return &adapters.Profile{Host: "example.com", Secrets: adapters.ProviderKey("KEY", nil, ""), KeyRetention: 24 * time.Hour, Reversal: time.Hour}
}

func (counting) Describe(jsontext.Value) []adapters.Fact { return nil }

func (counting) Prepare(input jsontext.Value) (adapters.Request, error) {
	amount, err := strconv.ParseInt(string(input), 10, 64)
	return adapters.Request{Input: input, Impact: []adapters.Quantity{{Dimension: "things", Amount: amount}}}, err
}

// newService returns the lifecycle on a Postgres of its own.
func newService(t *testing.T) *Service {
	dir := must(os.MkdirTemp("", "anlyond-test-"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	postgres := must(localpg.Start(t.Context(), dir))
	t.Cleanup(postgres.Stop)
	pool := must(db.Open(t.Context(), postgres.URL))
	t.Cleanup(pool.Close)
	must(0, migrations.Apply(t.Context(), pool))
	secrets := must(vault.Open(t.Context(), pool, must(vault.ParseRootKey(vault.GenerateRootKey()))))
	return New(Config{
		Pool: pool, Vault: secrets, Log: zerolog.Nop(), Metrics: prometheus.NewRegistry(),
		Actions: actions.Service{Pool: pool, Vault: secrets, Adapters: adapters.Registry{
			{Type: "counting", Configure: func(jsontext.Value, string) (adapters.Operation, error) { return counting{}, nil }},
		}},
	})
}

// newEnvironment has the actions "gated" and "open" under one limit. It returns a caller for each role.
func newEnvironment(ctx context.Context, s *Service, limit int64) map[string]auth.Caller {
	workspace := strconv.FormatInt(time.Now().UnixNano(), 36)
	must(environments.CreateWorkspace(ctx, s.Pool, journal.System, workspace))
	keys := auth.Keys{Pool: s.Pool, Environment: must(environments.Find(ctx, s.Pool, workspace, environments.Default)).ID, By: journal.System}
	callers := map[string]auth.Caller{}
	for _, role := range []string{"agent", "approver", "operator"} {
		token := must(keys.Create(ctx, auth.NewKey{Name: role, Scopes: must(auth.RoleScopes(role))}))
		callers[role] = must(auth.NewAuthenticator(s.Pool).Authenticate(token))
	}
	operator := callers["operator"]
	must(s.Vault.Put(ctx, operator, "KEY", vault.Put{Value: rand.Text(), AllowedHosts: []string{"example.com"}}))
	for name, gated := range map[string]bool{"gated": true, "open": false} {
		must(s.Actions.Create(ctx, operator, idempotency.Key{}, actions.Edit{
			Name: &name, RequiresApproval: &gated, Adapter: &actions.Adapter{Type: "counting", SecretName: "KEY", Config: jsontext.Value("{}")},
		}))
	}
	must(limits.Service{Pool: s.Pool}.Create(ctx, operator, limits.Rule{Name: "cap", Dimension: "things", Period: limits.Total, Amount: limit}))
	return callers
}

package cli

import (
	"context"
	_ "embed"
	"text/template"

	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/actions"
	"anlyond/internal/adapters/resend"
	"anlyond/internal/api"
	"anlyond/internal/auth"
	"anlyond/internal/console"
	"anlyond/internal/environments"
	"anlyond/internal/idempotency"
	"anlyond/internal/invocations"
	"anlyond/internal/journal"
	"anlyond/internal/limits"
	"anlyond/internal/vault"
)

//go:embed welcome.txt
var welcomeText string

var welcome = template.Must(template.New("welcome").Parse(welcomeText))

// A sample is what `anlyond dev` sets up and prints.
type sample struct {
	URL, DataDir string
	// Invitation is the path that signs in an admin.
	Invitation string
	Keys       map[string]string // by role
	invocations.Receipt
}

// seed does what an operator and then an agent would, and leaves one email waiting.
func seed(ctx context.Context, services *api.API) (s sample, err error) {
	environment, err := environments.Find(ctx, services.Pool, environments.DefaultWorkspace, environments.Default)
	if err != nil {
		return s, err
	}
	s.Keys = map[string]string{}
	callers := map[string]auth.Caller{}
	for _, role := range []string{"agent", "approver", "operator"} {
		key := auth.NewKey{Name: role}
		if key.Scopes, err = auth.RoleScopes(role); err != nil {
			return s, err
		}
		if s.Keys[role], err = (auth.Keys{Pool: services.Pool, Environment: environment.ID, By: journal.CommandLine}).Create(ctx, key); err != nil {
			return s, err
		}
		if callers[role], err = services.Authenticator.Authenticate(s.Keys[role]); err != nil {
			return s, err
		}
	}
	token, err := auth.People{Pool: services.Pool, Environment: environment.ID}.Invite(ctx, "you@example.com", "admin")
	if err != nil {
		return s, err
	}
	s.Invitation = console.InvitationPath + token
	if err := configureSample(ctx, services, callers["operator"]); err != nil {
		return s, err
	}
	s.Receipt, err = services.Invocations.Invoke(ctx, callers["agent"], invocations.Ask{
		Action:       sampleAction,
		OperationKey: new("sample:1"),
		Context:      jsontext.Value(`{"reason": "The customer asked where their order is."}`),
		Input: jsontext.Value(`{"from": "Support <support@mail.example.com>", "to": ["customer@example.com"],
			"subject": "Your order has shipped", "text": "It left us today, and should reach you on Thursday."}`),
	})
	return s, err
}

// The sample's names are its own, so that a user's set-up script can run beside it.
const (
	sampleAction = "sample-email"
	sampleSecret = "SAMPLE_RESEND_KEY"
)

func configureSample(ctx context.Context, services *api.API, operator auth.Caller) error {
	if _, err := services.Vault.Put(ctx, operator, sampleSecret, vault.Put{Value: "re_only_a_stand_in", AllowedHosts: []string{"api.resend.com"}}); err != nil {
		return err
	}
	if _, err := services.Actions.Create(ctx, operator, idempotency.Key{}, actions.Edit{
		Name:             new(sampleAction),
		Description:      new("Email a customer from the support address."),
		RequiresApproval: new(true),
		Adapter: &actions.Adapter{
			Type: resend.Type, SecretName: sampleSecret,
			Config: jsontext.Value(`{"domain": "mail.example.com", "fromAddresses": ["support@mail.example.com"]}`),
		},
	}); err != nil {
		return err
	}
	_, err := services.Limits.Create(ctx, operator, limits.Rule{
		Name: "sample emails a day", Dimension: "emails", Period: limits.Day, Amount: 100, ActionName: new(sampleAction),
	})
	return err
}

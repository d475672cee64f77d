package webhooks

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"anlyond/internal/auth"
	"anlyond/internal/environments"
	"anlyond/internal/problem"
)

// Declare makes a subscription just what edit says, or creates it if present is nil. It keeps an Enabled that is left out, a
// header given as it is shown, and its signing secret if that is empty. It returns present itself if nothing differs.
func (s *Service) Declare(ctx context.Context, change *environments.Change, caller auth.Caller, present *Subscription, edit Edit, secret string) (_ *Subscription, hidden []string, err error) {
	if present == nil {
		// One that the server made would have to be printed, and a deploy's output is logged.
		sub, err := s.subscribe(ctx, change, caller, edit, secret)
		return sub, nil, cmp.Or(err, checkSigningSecret(secret))
	}
	sub, headers := *present, map[string]string{}
	for name, value := range *cmp.Or(edit.Headers, new(map[string]string)) {
		stored, had := present.Headers[name]
		if value == redacted && had {
			value = stored
		}
		if headers[name] = value; had && value != stored {
			hidden = []string{"headers"}
		}
	}
	if edit.EventTypes == nil {
		edit.EventTypes = everyEvent
	}
	edit.Headers = &headers
	if !maps.Equal(headers, present.Headers) || !slices.Equal(edit.EventTypes, present.EventTypes) || *cmp.Or(edit.Enabled, &present.Enabled) != present.Enabled {
		if err := s.apply(ctx, change, caller, &sub, edit); err != nil {
			return nil, nil, err
		}
		update(change, &sub)
		present = &sub
	}
	if secret == "" {
		return present, hidden, nil
	}
	if stored, err := s.signingSecret(ctx, change, change.ID, sub.ID); err != nil || subtle.ConstantTimeCompare([]byte(secret), []byte(stored)) == 1 {
		return present, hidden, err
	}
	return &sub, append(hidden, "secret"), cmp.Or(checkSigningSecret(secret), s.setSecret(ctx, change, sub.ID, secret))
}

// checkSigningSecret holds to the form and the lengths of Standard Webhooks.
func checkSigningSecret(secret string) error {
	encoded, prefixed := strings.CutPrefix(secret, secretPrefix)
	if key, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(key) < 24 || len(key) > 64 || strings.ContainsAny(secret, "\r\n") {
		return problem.Invalid("secret", "is missing, or is not whsec_ and the base64 of 24 to 64 bytes",
			"Make one with `echo whsec_$(openssl rand -base64 32)`, and give it to your endpoint too.")
	}
	return nil
}

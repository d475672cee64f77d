package api

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/auth"
	"anlyond/internal/idempotency"
	"anlyond/internal/openapi"
	"anlyond/internal/problem"
	"anlyond/internal/room"
	"anlyond/internal/strictjson"
	"anlyond/internal/text"
)

const (
	maxBodyBytes            = 1 << 20
	maxIdempotencyKeyLength = 255
)

// Admit lets a request through once its key is known, there is room for it, and its text is sound.
func (a *API) Admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := exchangeOf(r.Context())
		x.token = bearerToken(r)
		var err error
		if x.caller, err = a.identify(r, x.token); err != nil {
			WriteError(laidOut(w, r), r, err)
			return
		}
		place := a.load.enter(r, x.caller)
		if place == nil {
			// A client that is cut off while it writes may never read the answer.
			_, _ = io.CopyN(io.Discard, r.Body, maxBodyBytes)
			WriteError(laidOut(w, r), r, errBusy)
			return
		}
		serve := func(w http.ResponseWriter, r *http.Request) {
			w = laidOut(w, r)
			if err := inspect(w, r, place); err != nil {
				WriteError(w, r, err)
				return
			}
			next.ServeHTTP(w, r.WithContext(a.withQuota(r.Context(), x.caller)))
		}
		if waits(r) {
			a.detach(w, r, serve, place.Leave)
			return
		}
		defer place.Leave()
		serve(w, r)
	})
}

// identify spares an invoke the query, since the lifecycle checks its token again.
func (a *API) identify(r *http.Request, token string) (auth.Caller, error) {
	if routeOf(r) == "POST /actions/{ref}/invoke" {
		return a.Authenticator.Recognise(token)
	}
	return a.Authenticator.Authenticate(token)
}

func inspect(w http.ResponseWriter, r *http.Request, place *room.Place) error {
	if err := checkTarget(r); err != nil || r.Method == http.MethodGet {
		return err
	}
	x := exchangeOf(r.Context())
	body, err := readBody(w, r, x.caller)
	if err != nil {
		return err
	}
	place.Shrink(placesFor(int64(len(body))))
	r.Body = io.NopCloser(bytes.NewReader(body))
	x.idempotencyKey, err = idempotencyKey(r, x, body)
	return err
}

// routeOf spells a request's route as the contract does.
func routeOf(r *http.Request) string {
	return r.Method + " " + strings.TrimPrefix(chi.RouteContext(r.Context()).RoutePattern(), basePath)
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func checkTarget(r *http.Request) error {
	if !text.Storable(r.URL.Path) {
		return problem.Invalid("path", "is not UTF-8 text", "Check how it is percent-encoded.")
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return problem.Invalid("query", "is not valid", "Check how it is percent-encoded.")
	}
	for name, values := range query {
		if !text.Storable(name + strings.Join(values, "")) {
			return problem.Invalid("query", "is not UTF-8 text", "Check how it is percent-encoded.")
		}
	}
	// Running such a request with the workspace's own credential would exceed what was asked.
	if len(r.Header.Values("Anlyon-End-User")) > 0 || query.Has("endUserId") || query.Get("actingFor") == "end_users" {
		return problem.New(problem.Validation, "The request names an end user, and anlyond has no end-user accounts.",
			"Leave out Anlyon-End-User, endUserId and actingFor.").With("field", "endUserId")
	}
	return nil
}

func readBytes(w http.ResponseWriter, r *http.Request, most int64) (body []byte, err error) {
	if r.ContentLength <= most {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, most))
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok || r.ContentLength > most {
		return nil, problem.New(problem.TooLarge, fmt.Sprintf("The body is larger than %d MiB.", most>>20), "Send less.").With("field", "body")
	}
	if err != nil {
		return nil, problem.Invalid("body", "did not arrive whole", "Send it again.")
	}
	return body, nil
}

func bodyBounds(r *http.Request) (most int64, deepest int) {
	switch routeOf(r) {
	case "POST /actions/import", "POST /configuration/apply": // what one imports, the other must take
		return openapi.MaxBytes, openapi.MaxDepth
	default:
		return maxBodyBytes, strictjson.MaxDepth
	}
}

func readBody(w http.ResponseWriter, r *http.Request, caller auth.Caller) ([]byte, error) {
	most, deepest := bodyBounds(r)
	if most > maxBodyBytes && (r.ContentLength < 0 || r.ContentLength > maxBodyBytes) {
		if err := caller.Require(auth.ActionsWrite); err != nil { // before so much is read
			return nil, err
		}
	}
	body, err := readBytes(w, r, most)
	if err != nil {
		return nil, err
	}
	// Windows editors begin a file with a byte-order mark.
	if body = bytes.TrimPrefix(body, []byte("\uFEFF")); len(bytes.TrimSpace(body)) == 0 {
		return []byte("{}"), nil
	}
	return body, strictjson.CheckAt("", body, deepest)
}

// idempotencyKey binds the header to this request: its method, path, API key
// and body, whatever the body's spacing and order of keys.
func idempotencyKey(r *http.Request, x *exchange, body []byte) (idempotency.Key, error) {
	const header = "Idempotency-Key"
	if len(r.Header.Values(header)) == 0 {
		return idempotency.Key{}, nil
	}
	value := r.Header.Get(header)
	if err := text.CheckKey(header, value, maxIdempotencyKeyLength); err != nil {
		return idempotency.Key{}, err
	}
	identity := []byte(r.Method + "\x00" + strings.TrimSuffix(r.URL.Path, "/") + "\x00" + x.caller.KeyID.String() + "\x00")
	identity, err := jsontext.AppendFormat(identity, body, jsontext.ReorderRawObjects(true))
	fingerprint := sha256.Sum256(identity)
	return idempotency.Key{Value: value, Fingerprint: fingerprint[:]}, err
}

// replayHeader is the value of X-Idempotent-Replay, if the answer is a repeat.
func replayHeader(repeat bool, value string) *string {
	if !repeat {
		return nil
	}
	return &value
}

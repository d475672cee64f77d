// Package remote calls a running anlyond, for the commands that work with an API key.
package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"anlyond/internal/api/wire"
)

const (
	tries = 4
	// Past the longest wait that a request can ask for.
	timeout = 70 * time.Second
)

// ErrUnavailable marks a call that got no answer, or a 503. It may have had its effect, and is safe to repeat.
var ErrUnavailable = errors.New("the server is not available")

// A redirect would turn a POST into a GET, which then seems to have worked.
var client = &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// A Server is an address with no path, and a key.
type Server struct{ URL, Key string }

// A Refusal is the server's own account of why it did not do something.
type Refusal struct {
	Status int
	wire.Problem
}

func (r *Refusal) Error() string { return r.Message }

// Field names the input at fault, or is empty.
func (r *Refusal) Field() string {
	field, _ := r.Details["field"].(string)
	return field
}

// An Answer is what a call returned.
type Answer[Data any] struct {
	Data Data
	// Raw is the JSON of Data, as the server wrote it.
	Raw        jsontext.Value
	Pagination wire.Pagination
}

// Call makes a request under /api/v2, with a body unless that is nil. It tries
// again while the server is unavailable, under one Idempotency-Key.
func Call[Data any](ctx context.Context, s Server, method, path string, body any) (answer Answer[Data], err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return answer, err
		}
	}
	var envelope envelope
	for try, once := 1, rand.Text(); ; try++ {
		if envelope, err = s.exchange(ctx, method, path, encoded, once); !errors.Is(err, ErrUnavailable) || try == tries {
			break
		}
		select {
		case <-ctx.Done():
			return answer, err
		case <-time.After(time.Duration(try) * 500 * time.Millisecond):
		}
	}
	if err != nil {
		return answer, err
	}
	answer.Raw, answer.Pagination = envelope.Data, envelope.Pagination
	return answer, json.Unmarshal(envelope.Data, &answer.Data)
}

type envelope struct {
	Success    bool            `json:"success"`
	Data       jsontext.Value  `json:"data"`
	Pagination wire.Pagination `json:"pagination"`
	Error      wire.Problem    `json:"error"`
}

func (s Server) exchange(ctx context.Context, method, path string, body []byte, idempotencyKey string) (got envelope, err error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+"/api/v2"+path, bytes.NewReader(body))
	if err != nil {
		return got, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + s.Key}, "Content-Type": {"application/json"}}
	if method != http.MethodGet {
		request.Header.Set("Idempotency-Key", idempotencyKey)
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return got, fmt.Errorf("%w at %s: %w", ErrUnavailable, s.URL, failed.Err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	ours := json.Unmarshal(text, &got) == nil && (got.Success || got.Error.Code != "")
	switch status := response.StatusCode; {
	case err != nil:
		return got, fmt.Errorf("%w at %s: %w", ErrUnavailable, s.URL, err)
	case status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		return got, fmt.Errorf("%w at %s: %s", ErrUnavailable, s.URL, strings.TrimSpace(response.Status+". "+got.Error.Message))
	case !ours:
		return got, fmt.Errorf("%s answered %s, and not as anlyond does: check ANLYON_BASE_URL", s.URL, response.Status)
	case !got.Success:
		return got, &Refusal{status, got.Error}
	default:
		return got, nil
	}
}

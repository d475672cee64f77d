package tracing

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// OTLP has a client try these again.
var transientStatuses = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// A collector takes spans by OTLP over HTTP. OpenTelemetry's own client for that links
// all of gRPC into the binary, and falls back to localhost if its endpoint is misspelt.
type collector struct {
	url       string
	header    http.Header
	timeout   time.Duration
	transport http.RoundTripper
	log       zerolog.Logger

	failing, closing atomic.Bool
}

func (*collector) Start(context.Context) error { return nil }
func (*collector) Stop(context.Context) error  { return nil }

// UploadTraces logs when uploads start and stop failing, and not each batch that is lost.
func (c *collector) UploadTraces(ctx context.Context, spans []*otlp.ResourceSpans) error {
	// TracesData is encoded just as ExportTraceServiceRequest is, whose package imports gRPC.
	body, err := proto.Marshal(&otlp.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	if c.header.Get("Content-Encoding") == "gzip" {
		body = compress(body)
	}
	err = c.insist(ctx, body)
	switch failed := c.failing.Swap(err != nil); {
	case err != nil && !failed:
		c.log.Warn().Err(err).Msg("dropping spans until the trace collector takes them")
	case err == nil && failed:
		c.log.Info().Msg("the trace collector takes spans again")
	}
	return nil
}

func (c *collector) insist(ctx context.Context, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		again, asked, err := c.post(ctx, body)
		if !again || c.closing.Load() {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(asked, pause+rand.N(pause))):
		}
	}
}

// post follows no redirect, and keeps the URL and the answer's body out of its error, since they may hold a token.
func (c *collector) post(ctx context.Context, body []byte) (again bool, after time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return false, 0, errors.New("its URL is not valid")
	}
	request.Header = c.header.Clone()
	client := http.Client{Transport: c.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return true, 0, failure.Err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	if response.StatusCode/100 == 2 {
		return false, 0, nil
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return slices.Contains(transientStatuses, response.StatusCode), time.Duration(seconds) * time.Second, fmt.Errorf("it answered %d", response.StatusCode)
}

func compress(body []byte) []byte {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(body) // a buffer does not fail
	_ = packer.Close()
	return packed.Bytes()
}

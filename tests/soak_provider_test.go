package tests

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"time"
)

// A soakProvider is every provider on a bad day. It has an account for each key, and never deduplicates.
type soakProvider struct {
	*soak
	accounts sync.Map // by Authorization header
	// tries counts the calls that were alike, so that a repeat meets another fate.
	tries map[uint64]uint64
	late  sync.WaitGroup
}

func newSoakProvider(s *soak) *soakProvider {
	return &soakProvider{soak: s, tries: map[uint64]uint64{}}
}

// A providerStep is a point in a call at which a trap can spring.
type providerStep int

const (
	beforeItTakes providerStep = iota
	afterItTakes
	inAReadBack
	inASearch
)

type trap struct {
	step   providerStep
	strike func()
}

func (r *replica) reach(step providerStep) {
	if set := r.trap.Load(); set != nil && set.step == step && r.trap.CompareAndSwap(set, nil) {
		set.strike()
	}
}

// roll returns a number below 1,000 that follows from the seed and the call, and not from the order of calls.
func (p *soakProvider) roll(call string) int {
	if p.calm.Load() {
		return 999
	}
	hash := fnv.New64()
	hash.Write([]byte(call))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tries[hash.Sum64()]++
	return rand.New(rand.NewPCG(p.seed+p.tries[hash.Sum64()], hash.Sum64())).IntN(1000)
}

func (p *soakProvider) seenBy(caller *replica) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		found, _ := p.accounts.Load(r.Header.Get("Authorization"))
		account := found.(http.Handler)
		if r.Method == http.MethodPost {
			p.send(w, r, account, caller)
			return
		}
		if r.URL.Path == "/emails" || r.URL.Path == "/v1/refunds" {
			caller.reach(inASearch)
		} else {
			caller.reach(inAReadBack)
		}
		if roll := p.roll(r.URL.String()); roll < 30 {
			p.count("provider: a read fails")
			[]http.HandlerFunc{reply(404, ""), reply(429, "", "Retry-After", "1"), echo(500)}[roll%3](w, r)
			return
		}
		account.ServeHTTP(w, r)
	}
}

// echo is an error that repeats the credential.
func echo(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply(status, fmt.Sprintf(`{"name":"application_error","message":"Not with %s","error":{"type":"api_error","message":"Not with %[1]s"}}`, r.Header.Get("Authorization")))(w, r)
	}
}

// Each is what becomes of so many sends in a thousand. Take stores the write, and returns the answer that is due.
var sendFates = []struct {
	name       string
	inThousand int
	play       func(p *soakProvider, take func() http.HandlerFunc) http.HandlerFunc
}{
	{"drops a send", 4, func(*soakProvider, func() http.HandlerFunc) http.HandlerFunc { return hangUp }},
	{"drops an answer", 10, func(_ *soakProvider, take func() http.HandlerFunc) http.HandlerFunc { take(); return hangUp }},
	{"answers 503", 4, func(*soakProvider, func() http.HandlerFunc) http.HandlerFunc { return echo(503) }},
	{"takes it and answers 500", 10, func(_ *soakProvider, take func() http.HandlerFunc) http.HandlerFunc { take(); return echo(500) }},
	{"answers 429", 10, func(*soakProvider, func() http.HandlerFunc) http.HandlerFunc {
		return reply(429, "{}", "Retry-After", "1")
	}},
	{"answers 422", 15, func(*soakProvider, func() http.HandlerFunc) http.HandlerFunc { return echo(422) }},
	{"answers 504 and takes it later", 5, func(p *soakProvider, take func() http.HandlerFunc) http.HandlerFunc {
		p.late.Go(func() { time.Sleep(3 * time.Second); take() })
		return reply(504, "")
	}},
	{"delays an answer", 10, func(_ *soakProvider, take func() http.HandlerFunc) http.HandlerFunc {
		defer time.Sleep(time.Second)
		return take()
	}},
	{"delays an answer past the timeout", 1, func(_ *soakProvider, take func() http.HandlerFunc) http.HandlerFunc {
		answer := take()
		return func(w http.ResponseWriter, r *http.Request) { hang(w, r); answer(w, r) }
	}},
}

// It differs from run to run.
var ourTag = regexp.MustCompile(`[0-9a-f-]{36,}`)

func (p *soakProvider) send(w http.ResponseWriter, r *http.Request, account http.Handler, caller *replica) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	caller.reach(beforeItTakes)
	request := r.Clone(r.Context())
	take := func() http.HandlerFunc {
		recorded := httptest.NewRecorder()
		request.Body = io.NopCloser(bytes.NewReader(body))
		account.ServeHTTP(recorded, request)
		caller.reach(afterItTakes)
		return func(w http.ResponseWriter, _ *http.Request) {
			for name, values := range recorded.Header() {
				w.Header()[name] = values
			}
			reply(recorded.Code, recorded.Body.String())(w, r)
		}
	}
	roll := p.roll(ourTag.ReplaceAllString(string(body), ""))
	for _, fate := range sendFates {
		if roll -= fate.inThousand; roll < 0 {
			p.count("provider: " + fate.name)
			fate.play(p, take)(w, r)
			return
		}
	}
	take()(w, r)
}

package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

// What the lifecycle relies on, whatever the provider.
var conformance = map[string]func(*rig){
	"input has one normal form, and preparing it calls nobody": func(r *rig) {
		first := must(r.Prepare(jsontext.Value(r.input)))
		r.expect("the same request again", reflect.DeepEqual(must(r.Prepare(first.Input)), first), true)
		r.expect("another request", slices.Equal(must(r.Prepare(jsontext.Value(r.other))).Input, first.Input), false)
		r.expect("a target that people can tell", first.Target.Title != "" && first.Target.Audience != "" && strings.Contains(first.Target.ResourceKey, ":"), true)
		r.checkFitToStore(fmt.Sprint(r.Describe(first.Input)))
		r.expect("calls", r.reads.Load()+r.writes.Load(), 0)
	},
	"the profile describes what is prepared": func(r *rig) {
		compiler := jsonschema.NewCompiler()
		must(0, compiler.AddResource("test:///input", must(jsonschema.UnmarshalJSON(strings.NewReader(string(r.Profile().InputSchema))))))
		r.expect("the schema", compiler.MustCompile("test:///input").Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(string(r.call.Input))))), nil)
		var counted []string
		for _, quantity := range must(r.Prepare(r.call.Input)).Impact {
			counted = append(counted, quantity.Dimension)
		}
		r.expect("dimensions", counted, r.Profile().Dimensions)
		r.expect("secrets", r.Profile().SecretNames(), []string{secretName})
	},
	"bad input is a problem that names its field": func(r *rig) {
		for _, input := range []string{`{}`, `[]`, `"text"`, `null`, `{"misspelt": 1,` + r.input[1:]} {
			_, err := r.Prepare(jsontext.Value(input))
			known, ok := errors.AsType[*problem.Error](err)
			r.expect(input, ok && known.Code == problem.Validation && strings.HasPrefix(fmt.Sprint(known.Details["field"]), "input"), true)
		}
	},
	"a write is made once, and its record agrees": func(r *rig) {
		answer := r.send()
		r.expect("outcome", answer.Outcome, adapters.Accepted)
		r.expect("read back", r.readBack(answer.Reference).Verdict, adapters.Agrees)
		r.expect("effects", r.effects(), 1)
	},
	"the record of another request does not agree": func(r *rig) {
		answer := r.send()
		r.call.Input = must(r.Prepare(jsontext.Value(r.other))).Input
		r.expect("agrees", r.readBack(answer.Reference).Verdict == adapters.Agrees, false)
	},
	"a repeat under one key is the same write, and under another is a new one": func(r *rig) {
		first, again := r.send(), r.send()
		r.expect("the repeat", []any{again.Outcome, again.Reference, r.effects()}, []any{adapters.Accepted, first.Reference, 1})
		r.call.Key += "2"
		r.expect("under another key", []any{r.send().Outcome, r.effects()}, []any{adapters.Accepted, 2})
	},
	"a lost answer is doubt, and a search finds that write and no other": func(r *rig) {
		r.expect("found before it is made", r.search().Found(), false)
		r.onWrite.Store(new(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			r.standIn.ServeHTTP(httptest.NewRecorder(), request)
			(*hangUp)(w, request)
		})))
		r.expect("outcome", r.send().Outcome, adapters.InDoubt)
		found := r.search()
		r.expect("the search", found.Verdict, adapters.Agrees)
		r.expect("its reference", r.readBack(found.Reference).Verdict, adapters.Agrees)
		r.call.Tag += "2"
		r.expect("the same input under another tag", r.search().Verdict, adapters.NotYet)
	},
	"only a refusal proves that nothing was done": func(r *rig) {
		for outcome, statuses := range map[adapters.Outcome][]int{
			adapters.Rejected: {400, 401, 403, 404, 422}, adapters.NotNow: {429}, adapters.InDoubt: {301, 303, 307, 408, 409, 499, 500, 502, 503, 504},
		} {
			for _, status := range statuses {
				r.onWrite.Store(reply(status, r.refusal))
				r.expect(fmt.Sprint(status), r.send().Outcome, outcome)
			}
		}
	},
	"silence is doubt, and no connection is none": func(r *rig) {
		r.send() // which leaves a connection that Go would write to twice
		r.onWrite.Store(hangUp)
		r.expect("a lost connection", r.send().Outcome, adapters.InDoubt)

		ctx, giveUp := context.WithTimeout(r.Context(), time.Minute)
		r.onWrite.Store(new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			giveUp()
			time.Sleep(50 * time.Millisecond)
			panic(http.ErrAbortHandler)
		})))
		r.expect("a timeout", r.Send(ctx, r.call).Outcome, adapters.InDoubt)
		r.server.Close()
		r.expect("no connection", r.send().Outcome, adapters.NotNow)
	},
	"a lookup that gets no record shows nothing": func(r *rig) {
		reference := r.send().Reference
		for _, script := range []*http.HandlerFunc{hangUp, reply(200, ""), reply(200, "{}"), reply(200, "\x00\xff"), reply(404, r.refusal), reply(429, r.refusal), reply(500, r.refusal)} {
			r.onRead.Store(script)
			r.expect("found", r.readBack(reference).Found() || r.search().Found(), false)
		}
	},
}

func TestConformance(t *testing.T) {
	for _, adapter := range All(nil) {
		for rule, check := range conformance {
			t.Run(adapter.Type+"/"+rule, func(t *testing.T) { check(newRig(t, adapter.Type)) })
		}
	}
}

func rigs(t testing.TB) (all []*rig) {
	for _, adapter := range All(nil) {
		all = append(all, newRig(t, adapter.Type))
	}
	return all
}

func FuzzAnyInputIsRefusedOrNormalisesToItself(f *testing.F) {
	all := rigs(f)
	for _, r := range all {
		f.Add(r.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, r := range all {
			first, err := r.Prepare(jsontext.Value(input))
			if err != nil && !problem.Is(err, problem.Validation) || err == nil && !reflect.DeepEqual(must(r.Prepare(first.Input)), first) {
				t.Fatal(first, err)
			}
		}
	})
}

func FuzzNoAnswerIsTakenForMoreThanItSays(f *testing.F) {
	all := rigs(f)
	f.Add(uint16(0), `{"id": "\u0000", "object": "refund", "status": "succeeded"}`)
	f.Add(uint16(300), `{"id": "a", "object": "refund", "has_more": true, "data": [{"id": "a", "object": "refund"}]}`)
	f.Fuzz(func(t *testing.T, above uint16, body string) {
		status := 200 + int(above%400)
		for _, r := range all {
			r.TB = t
			r.onRead.Store(nil)
			r.onWrite.Store(reply(status, body))
			answer := r.send()
			r.expect("accepted", answer.Outcome == adapters.Accepted && status >= 300, false)
			r.expect("refused", (answer.Outcome == adapters.Rejected || answer.Outcome == adapters.NotNow) && status/100 != 4, false)
			r.onRead.Store(reply(status, body))
			r.expect("found without its tag", r.search().Found() && !strings.Contains(body, r.call.Tag), false)
		}
	})
}

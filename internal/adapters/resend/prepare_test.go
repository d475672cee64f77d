package resend

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"anlyond/internal/adapters"
	"anlyond/internal/problem"
)

func prepare(t *testing.T, input jsontext.Value) (adapters.Request, error) {
	t.Helper()
	operation, err := New(nil).Configure(jsontext.Value(`{"domain": "Mail.Example.com"}`), "KEY")
	if err != nil {
		t.Fatal(err)
	}
	return operation.Prepare(input)
}

func input(fields map[string]any) jsontext.Value {
	all := map[string]any{"from": "s@mail.example.com", "to": "a@example.com", "subject": "s", "text": "t"}
	maps.Copy(all, fields)
	encoded, _ := json.Marshal(all, jsontext.AllowInvalidUTF8(true))
	return encoded
}

func TestInputIsNormalised(t *testing.T) {
	for _, c := range []struct {
		field string
		given any
		want  string
	}{
		{"from", " Support  <S@MAIL.example.com> ", `"Support <S@MAIL.example.com>"`},
		{"from", "<s@mail.example.com>", `"s@mail.example.com"`},
		{"from", `"Support" <s@mail.example.com>`, `"Support <s@mail.example.com>"`},
		{"from", "Acme (EU) <s@mail.example.com>", `"\"Acme (EU)\" <s@mail.example.com>"`},
		{"from", "José 支援 👩‍💻 <s@mail.example.com>", `"José 支援 👩‍💻 <s@mail.example.com>"`},
		{"to", "a@example.com,b@example.com, A@EXAMPLE.COM,", `["a@example.com","b@example.com"]`},
		{"to", []string{" O'Brien+tag@example.co.uk\n", "", "Zoë <z@example.com>, y@example.com"}, `["O'Brien+tag@example.co.uk","z@example.com","y@example.com"]`},
		{"to", `"boss@example.com" <eve@example.com>`, `["eve@example.com"]`},
		{"to", "team: a@example.com, b@example.com;", `["a@example.com","b@example.com"]`},
		{"to", "a@xn--mnchen-3ya.de", `["a@xn--mnchen-3ya.de"]`},
		{"to", `a@example.com <a@example.com>, Bo [Acme] <b@example.com>, "Roe, Cy" <c@example.com>`, `["a@example.com","b@example.com","c@example.com"]`},
		{"cc", "A@example.com", ``},
		{"cc", "", ``},
		{"replyTo", "a@example.com", `["a@example.com"]`},
		{"html", "", ``},
		{"text", " keeps  its\r\nspacing ", `" keeps  its\r\nspacing "`},
		{"subject", "Is 2+2=? Yes", `"Is 2+2=? Yes"`},
		{"inReplyTo", "<example+123>", `"<example+123>"`},
		{"references", "<a@x>\r\n <b@x><c@x>, d@x", `["<a@x>","<b@x>","<c@x>","<d@x>"]`},
	} {
		request, err := prepare(t, input(map[string]any{c.field: c.given}))
		if got := gjson.GetBytes(request.Input, c.field).Raw; err != nil || got != c.want {
			t.Errorf("%s %q: got %s (%v), want %s", c.field, c.given, got, err, c.want)
		}
	}
}

func TestMisleadingInputIsRefused(t *testing.T) {
	for field, values := range map[string][]string{
		"from": {
			"", "s@example.com", "s@sub.mail.example.com", "s@evilmail.example.com", "s@mail.example.com, t@mail.example.com",
			"ceo@bank.example <s@mail.example.com>", "A <a@x.example> <s@mail.example.com>", "A\r\nBcc: e <s@mail.example.com>",
			"\u202eA <s@mail.example.com>", "=?utf-8?q?CEO?= <s@mail.example.com>", strings.Repeat("n", 201) + " <s@mail.example.com>",
		},
		"to": {
			"ann", "a@example", "a@example.com.", "a@example.com; b@example.com", "a@example.com b@example.com", "a@example.com\nb@example.com",
			`"a,b"@example.com`, "eve%evil.example@example.com", "a@[127.0.0.1]", "a@127.0.0.1", "zoë@example.com", "a@exаmple.com",
			"a\u200b@example.com", "a@example.com\u00ad", "\ufeffa@example.com", "undisclosed:;",
			"b@example.com <a@example.com>", "bo, Ann <a@example.com>", "Ann <a@example.com, b@example.com>", strings.Repeat("a@example.com,", 10_000),
		},
		"subject":    {" ", "a\nb", "a\u2028b", "a\x1b[2Jb", "=?utf-8?b?SGk=?=", strings.Repeat("s", 999)},
		"inReplyTo":  {"42", "<a@x> <b@x>", "<a@x>\r\nBcc: e@example.com", "<é@x>"},
		"references": {strings.Repeat("<a@x> ", 101), "the last email"},
	} {
		for _, value := range values {
			_, err := prepare(t, input(map[string]any{field: value}))
			if refusal, ok := errors.AsType[*problem.Error](err); !ok || refusal.Details["field"] != "input."+field {
				t.Errorf("%s %.60q: got %v", field, value, err)
			}
		}
	}
}

// Waiting work is checked by normalising it again, so that must change nothing.
func FuzzNormalisingTwiceChangesNothing(f *testing.F) {
	f.Add(`"Acme, Inc." <s@mail.example.com>`, "A <a@example.com>, b@example.com", "B@example.com", " Hi ", "b@x", "<b@x> <a@x>")
	f.Fuzz(func(t *testing.T, from, to, cc, subject, inReplyTo, references string) {
		first, err := prepare(t, input(map[string]any{"from": from, "to": to, "cc": cc, "subject": subject, "inReplyTo": inReplyTo, "references": references}))
		if err != nil {
			if _, ok := errors.AsType[*problem.Error](err); !ok {
				t.Fatalf("not a problem that a caller can fix: %v", err)
			}
			return
		}
		second, err := prepare(t, first.Input)
		if err != nil || string(second.Input) != string(first.Input) {
			t.Fatalf("%s became %s (%v)", first.Input, second.Input, err)
		}
		if sent := gjson.GetBytes(first.Input, "to.#").Int() + gjson.GetBytes(first.Input, "cc.#").Int(); sent != first.Impact[0].Amount {
			t.Fatalf("%s counts as %d", first.Input, first.Impact[0].Amount)
		}
	})
}

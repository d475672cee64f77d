package openapi

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"anlyond/internal/problem"
)

var (
	// OpenAPI says that a parameter with one of these names is ignored.
	ignoredHeader = regexp.MustCompile(`^(Accept|Content-Type|Authorization)$`)
	framingHeader = regexp.MustCompile(`^(Range|Host|Connection|Expect|Content-Length|(Accept|Content|Transfer)-Encoding)$`)

	credentialName  = regexp.MustCompile(`(?i)^(access_token|oauth_token|api_?key)$`)
	credentialWords = regexp.MustCompile(`(?i)^(token|key) .*\b(authentication token|auth token|api key)`)
)

// dropsCredential leaves out a parameter that would let an agent choose whose credential is used.
func (b *builder) dropsCredential(place, name, description string) bool {
	drops := credentialName.MatchString(name) || credentialWords.MatchString(name+" "+description)
	for _, scheme := range b.root.node("components").node("securitySchemes") {
		drops = drops || asNode(scheme).text("in") == place && strings.EqualFold(asNode(scheme).text("name"), name)
	}
	if drops = drops && b.authorised && place != "path"; drops {
		b.warnings = append(b.warnings, "It is imported without "+problem.Quote(name)+", since auth gives the credential.")
	}
	return drops
}

func (b *builder) addParameters() error {
	var all []node
	for _, listed := range slices.Concat(b.item.list("parameters"), b.source.list("parameters")) {
		parameter, err := b.resolve(listed)
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(p node) bool {
			return p.text("name") == parameter.text("name") && p.text("in") == parameter.text("in")
		})
		all = append(all, parameter)
	}
	// The path's come first, so that they keep their names.
	for _, inPath := range []bool{true, false} {
		for _, parameter := range all {
			if (parameter.text("in") == "path") != inPath {
				continue
			}
			if err := b.addParameter(parameter); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) addParameter(p node) error {
	name, place := p.text("name"), p.text("in")
	header, required := http.CanonicalHeaderKey(name), p["required"] == true || place == "path"
	spread, expressible := b.spreadOf(p)
	switch {
	case place == "header" && (ignoredHeader.MatchString(header) || b.Declaration.Headers[header] != ""), b.dropsCredential(place, name, p.text("description")):
		return nil
	case place == "header" && framingHeader.MatchString(header):
		return b.leaveOut("the header "+header+", which an action cannot set", required && header == "Range")
	// An agent must not choose it, and the document does not say how long the provider remembers one.
	case place == "header" && strings.HasSuffix(strings.ToLower(name), "idempotency-key"):
		b.Declaration.Headers[header] = "{{idempotencyKey:0s}}"
		b.warnings = append(b.warnings, "To allow a replay, put the time for which the provider remembers a key in its "+header+" header.")
		return nil
	case !expressible:
		return b.leaveOut(fmt.Sprintf("the %s parameter %s, whose style an action cannot write", place, problem.Quote(name)), required)
	}
	placeholder := "{{input." + b.add(place, name, p["schema"], p.text("description"), required) + spread + "}}"
	switch place {
	case "path":
		b.inPath[name] = placeholder
	case "query":
		b.query = append(b.query, url.QueryEscape(name)+"="+placeholder)
	default:
		b.Declaration.Headers[header] = placeholder
	}
	return nil
}

// spreadOf returns the modifier that writes a parameter in its style.
func (b *builder) spreadOf(p node) (spread string, expressible bool) {
	place, style, isArray := p.text("in"), p.text("style"), b.mayBe(p["schema"], "array")
	switch {
	case p["content"] != nil || p.text("name") == "":
		return "", false
	case place == "query" && style == "deepObject":
		return ":nested", true
	case b.mayBe(p["schema"], "object"):
		return "", false
	case place == "query" && isArray && p["explode"] != false:
		return ":each", cmp.Or(style, "form") == "form" || p["explode"] == true
	case place == "query":
		return "", !isArray || cmp.Or(style, "form") == "form"
	case place == "path" && p["x-multi-segment"] == true:
		return ":path", true
	default:
		return "", (place == "path" || place == "header") && cmp.Or(style, "simple") == "simple"
	}
}

package openapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var lastVariable = regexp.MustCompile(`^/\{[^{}/]*\}$`)

// proposeVerify returns nil unless the document has a GET that seems to show what the operation wrote.
func (b *builder) proposeVerify(address string) []byte {
	verify, read := node{"url": address, "status": http.StatusOK}, b.item.node("get")
	var match []node
	if b.Method == http.MethodPost && b.answerOf(b.source)["id"] != nil && !strings.HasSuffix(b.Path, "}") {
		verify["url"], read = address+"/{{response.id}}", b.readOfOne()
		match = append(match, node{"path": "id", "equals": "{{response.id}}"})
	}
	shown := b.answerOf(read)
	for _, member := range b.compared {
		if shown[member] != nil && len(match) < 10 {
			match = append(match, node{"path": member, "equals": "{{input." + member + "}}"})
		}
	}
	switch {
	case read == nil || b.Method == http.MethodGet:
		return nil
	case b.Method == http.MethodDelete && strings.HasSuffix(b.Path, "}"):
		verify["status"] = http.StatusNotFound
	case b.Method == http.MethodDelete || len(match) == 0:
		return nil
	default:
		verify["match"] = match
	}
	written, _ := json.Marshal(verify) // it holds only strings and a number
	return written
}

// readOfOne returns the GET of one item of the operation's collection.
func (b *builder) readOfOne() node {
	paths := b.root.node("paths")
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if rest, under := strings.CutPrefix(path, b.Path); under && lastVariable.MatchString(rest) {
			return paths.node(path).node("get")
		}
	}
	return nil
}

// answerOf returns the properties of an operation's JSON answer.
func (d *document) answerOf(operation node) node {
	for _, status := range []string{"201", "200"} {
		response, _ := d.resolve(operation.node("responses")[status])
		if schema, _ := d.resolve(response.node("content").node("application/json")["schema"]); schema != nil {
			return schema.node("properties")
		}
	}
	return nil
}

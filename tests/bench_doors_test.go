package tests

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// withSDK prepares a script of sdk/, in the environment that the Makefile installs.
func (w *world) withSDK(script, url string) *exec.Cmd {
	run := exec.CommandContext(w.t.Context(), "../.venv/bin/python", "sdk/"+script)
	run.Env, run.Stderr = cleanEnv("URL="+url, "AGENT="+w.agent.key, "APPROVER="+w.approver.key), w.t.Output()
	return run
}

func BenchmarkSDK(b *testing.B) {
	w := newWorld(b)
	defer w.discard()
	w.limit(1<<40, object{"period": "day"})
	for name, took := range gjson.ParseBytes(must(w.withSDK("timings.py", w.server.url).Output())).Map() {
		b.ReportMetric(took.Float(), "ms-"+name)
	}
}

// BenchmarkCommands includes each process's start.
func BenchmarkCommands(b *testing.B) {
	w := newWorld(b)
	defer w.discard()
	w.run("environments", "create", "quiet").succeeded(b)
	inParallel(64, 50_000, w.agent.sendOne)
	for _, line := range []string{"limits", "receipts list", "receipts list --limit 10000", "approvals list"} {
		b.Run(line, func(b *testing.B) {
			for b.Loop() {
				w.operator.run(strings.Fields(line)...).succeeded(b)
			}
		})
	}
	for _, c := range [][2]string{
		{"keys create", "keys create --name NEW --env quiet"}, {"keys list", "keys list"},
		{"users create", "users create NEW@example.com --role viewer --env quiet"}, {"environments create", "environments create NEW"},
		{"journal of 100,000", "journal"}, {"doctor", "doctor"}, {"restored", "restored"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				w.run(strings.Fields(strings.ReplaceAll(c[1], "NEW", strings.ToLower(rand.Text())))...).succeeded(b)
			}
		})
	}
}

// BenchmarkConfigure times a change with the send after it, which loads the rules anew, among so many actions.
func BenchmarkConfigure(b *testing.B) {
	for _, count := range []int{10, 2000} {
		w, paths := newWorld(b), object{}
		for i := range count {
			paths[fmt.Sprint("/things", i, "/{id}")] = object{"post": object{"requestBody": object{"content": object{"application/json": object{
				"schema": object{"type": "object", "properties": object{"text": object{"type": "string", "description": words(500)}}},
			}}}}}
		}
		spec := object{"baseUrl": notesAPI, "spec": object{"openapi": "3.1.0", "paths": paths}}
		tryOut := string(must(json.Marshal(merge(object{"dryRun": true}, spec))))
		b.Run(fmt.Sprint(count, "/import as a dry run"), func(b *testing.B) {
			for b.Loop() {
				w.operator.quick("POST", "/actions/import", tryOut)
			}
		})
		w.operator.post("/actions/import", spec).is(201, "skipped.#", 0)
		limit, policy := w.limit(1<<40, nil), w.policy(object{"matchActionName": "gated"})
		for _, c := range [][4]string{
			{"secret", "PUT", "/secrets/OTHER", `{"value":"secret N","allowedHosts":["example.com"]}`},
			{"action", "PATCH", "/actions/gated", `{"description":"N"}`},
			{"limit", "PATCH", limit, `{"amount":1000000N}`},
			{"policy", "PATCH", policy, `{"name":"N"}`},
			{"list of actions", "GET", "/actions", ""},
		} {
			b.Run(fmt.Sprint(count, "/", c[0]), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					w.operator.quick(c[1], c[2], strings.ReplaceAll(c[3], "N", fmt.Sprint(i)))
					w.agent.sendOne(i)
				}
			})
		}
		file := written(b, "anlyon.yaml", w.operator.run("export").succeeded(b))
		for _, args := range [][]string{{"export"}, {"plan", "-f", file}} {
			b.Run(fmt.Sprint(count, "/anlyond ", args[0]), func(b *testing.B) {
				for b.Loop() {
					w.operator.run(args...).succeeded(b)
				}
			})
		}
		w.discard()
	}
}

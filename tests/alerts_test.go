package tests

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// A scrape is each series of anlyond's own, as Prometheus's text spells it, with its value.
type scrape map[string]float64

func scrapeOf(t testing.TB, address string) scrape {
	t.Helper()
	all := scrape{}
	for _, line := range regexp.MustCompile(`(?m)^(anlyond_.*) (\S+)$`).FindAllStringSubmatch(fetch(t, "http://"+address+"/metrics"), -1) {
		all[line[1]] = must(strconv.ParseFloat(line[2], 64))
	}
	return all
}

func seriesIn(environment, metric string) string {
	return fmt.Sprintf(`anlyond_%s{environment=%q,workspace="default"}`, metric, environment)
}

func (s scrape) between(t testing.TB, series string, least, most float64) {
	t.Helper()
	if value, ok := s[series]; !ok || value < least || value > most {
		t.Errorf("%s is %v (present: %v), want %v to %v", series, value, ok, least, most)
	}
}

func (s scrape) is(t testing.TB, series string, want float64) {
	t.Helper()
	s.between(t, series, want, want)
}

func (s scrape) lacks(t testing.TB, fragment string) {
	t.Helper()
	for series := range s {
		if strings.Contains(series, fragment) {
			t.Errorf("want no series with %s, got %s", fragment, series)
		}
	}
}

func TestTheGaugesShowWhatWaits(t *testing.T) {
	address := freeAddress(t)
	w := emptyWorld(t, "migrated").populate("ANLYON_METRICS_LISTEN=" + address)
	w.neighbour()
	monthly := strings.TrimPrefix(w.limit(5, object{"name": "for ann@example.com", "period": "month", "timezone": "Asia/Tokyo"}), "/impact-limits/")
	perRecipient := strings.TrimPrefix(w.limit(9, object{"per": "recipient"}), "/impact-limits/")
	archived := w.limit(9, nil)
	w.operator.call("DELETE", archived, nil).is(200)

	w.agent.invoke("open", "sent", nil).is(200, "grade", "confirmed")
	first, second := w.drop("first"), w.drop("second")
	// The one that was asked for later has been unknown for longer.
	w.exec(`UPDATE invocations SET created_at = now() - interval '9 hours', completed_at = now() - interval '1 hour' WHERE id = $1`, first.text("id"))
	w.exec(`UPDATE invocations SET completed_at = now() - interval '2 hours' WHERE id = $1`, second.text("id"))
	w.approver.decide("deny", w.agent.invoke("gated", "denied", nil), nil).is(200)
	w.exec(`UPDATE approvals SET created_at = now() - interval '9 hours'`)

	// A message that waits on a timer, one that waits in a job, a dead one and a delivered one.
	asked := object{"eventTypes": []string{"approval.requested"}}
	failing, hanging, gone, sound := w.subscribe(asked).answers(outage), w.subscribe(asked).answers(hang), w.subscribe(asked).answers(reply(410, "")), w.subscribe(asked)
	w.agent.invoke("gated", "waiting", nil).is(202)
	for _, s := range []*subscriber{failing, hanging, gone, sound} {
		s.await(1)
	}
	w.deadLetters(1)
	eventually(t, "the failed message to be on its timer", func() bool {
		return w.count(`WITH put_off AS (
			UPDATE messages SET due_at = now() + interval '1 hour', give_up_at = give_up_at - interval '4 hours' WHERE attempts > 0 AND due_at IS NOT NULL RETURNING 1)
			SELECT count(*) FROM put_off`) == 1
	})
	eventually(t, "the other jobs to end", func() bool {
		return w.count(`SELECT count(*) FROM river_job WHERE queue = 'webhooks' AND state <> 'completed'`) == 1
	})
	w.exec(`UPDATE approvals SET created_at = now() - interval '3 hours' WHERE status = 'pending'`)
	w.agent.post("/approvals", object{"title": "Free-standing"}).is(201)
	w.operator.post("/environment/halt", object{"reason": "ann@example.com complained"}).is(200)
	eventually(t, "two messages more", func() bool {
		return len(sound.heard()) == 2 && scrapeOf(t, address)[seriesIn("production", "webhook_backlog_messages")] == 4
	})

	got, slack := scrapeOf(t, address), patience.Seconds()
	for metric, want := range map[string]float64{
		"unknown_invocations": 2, "oldest_unknown_age_seconds": 2 * 3600, "pending_approvals": 2, "oldest_pending_approval_age_seconds": 3 * 3600,
		"oldest_webhook_message_age_seconds": 4 * 3600, "webhook_dead_letters": 1, "environment_halted": 1,
	} {
		if strings.HasSuffix(metric, "_seconds") {
			got.between(t, seriesIn("production", metric), want, want+slack)
		} else {
			got.is(t, seriesIn("production", metric), want)
		}
		got.is(t, seriesIn("staging", metric), 0)
	}
	got.is(t, seriesIn("staging", "webhook_backlog_messages"), 0)
	limit := `{environment="production",limit="` + monthly + `",period="month",unit="emails",workspace="default"}`
	got.is(t, "anlyond_limit_used"+limit, 3)
	got.is(t, "anlyond_limit_amount"+limit, 5)
	for _, fragment := range []string{"@", perRecipient, strings.TrimPrefix(archived, "/impact-limits/")} {
		got.lacks(t, fragment)
	}

	t.Run("the rules name only what is exported", func(t *testing.T) { checkRules(t, got) })

	t.Run("a deleted subscription is owed nothing", func(t *testing.T) {
		w.operator.in(t).call("DELETE", failing.path, nil).is(200)
		eventually(t, "the backlog to shrink", func() bool { return scrapeOf(t, address)[seriesIn("production", "webhook_backlog_messages")] == 2 })
		scrapeOf(t, address).between(t, seriesIn("production", "oldest_webhook_message_age_seconds"), 0, slack)
	})

	t.Run("a backlog too long to count is not reported as none elsewhere", func(t *testing.T) {
		w.exec(`INSERT INTO messages (environment_id, id, subscription_id, position, due_at, give_up_at)
			SELECT environment_id, n::text, id, 0, now() + interval '1 hour', now() + interval '4 days'
			FROM subscriptions, generate_series(1, 51000) AS n WHERE url = $1`, sound.url)
		got := scrapeOf(t, address)
		got.between(t, seriesIn("production", "webhook_backlog_messages"), 49_990, 50_010)
		got.lacks(t, seriesIn("staging", "webhook_backlog_messages"))
		w.exec(`DELETE FROM messages WHERE position = 0`)
	})

	t.Run("a read that hangs shows as failed, and the others go on", func(t *testing.T) {
		blocker := must(w.db.Begin(t.Context()))
		defer func() { _ = blocker.Rollback(t.Context()) }()
		must(blocker.Exec(t.Context(), `LOCK TABLE limit_counters`))
		began := time.Now()
		got := scrapeOf(t, address)
		if took := time.Since(began); took > 9*time.Second {
			t.Errorf("the scrape took %s, and Prometheus would have given up", took)
		}
		got.is(t, `anlyond_database_read_success{read="limits"}`, 0)
		got.lacks(t, "anlyond_limit_")
		got.is(t, `anlyond_database_read_success{read="dead_letters"}`, 1)
		got.is(t, seriesIn("production", "webhook_dead_letters"), 1)
	})

	t.Run("without the environments, every read has failed", func(t *testing.T) {
		w.exec(`ALTER TABLE workspaces RENAME TO hidden`)
		got := scrapeOf(t, address)
		got.lacks(t, "workspace=")
		for _, read := range []string{"environments", "unknown", "approvals", "limits", "dead_letters", "webhook_backlog"} {
			got.is(t, `anlyond_database_read_success{read="`+read+`"}`, 0)
		}
	})
}

// checkRules fails for a metric that no series has, and for a label that one of its rule's metrics lacks.
func checkRules(t *testing.T, exported scrape) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations map[string]string
			}
		}
	}
	must(0, yaml.Unmarshal(must(os.ReadFile("../deploy/alerts.yaml")), &file))
	labelsOf := map[string][]string{}
	for series := range exported {
		metric, labels, _ := strings.Cut(series, "{")
		labelsOf[metric] = append(groupsOf(`(\w+)="`, labels), "job") // which Prometheus adds
	}
	promQL, docs := []string{"max", "by", "absent"}, string(must(os.ReadFile("../docs/monitoring.md")))
	for _, rule := range file.Groups[0].Rules {
		var metrics []string
		labels := groupsOf(`\$labels\.(\w+)`, strings.Join(slices.Collect(maps.Values(rule.Annotations)), " "))
		for _, word := range groupsOf(`\b([a-z_]\w*)`, rule.Expr) {
			if labelsOf[word] != nil {
				metrics = append(metrics, word)
			} else if !slices.Contains(promQL, word) {
				labels = append(labels, word)
			}
		}
		if len(metrics) == 0 {
			t.Errorf("%s names no metric that is exported", rule.Alert)
		}
		for _, metric := range metrics {
			for _, label := range labels {
				if !slices.Contains(labelsOf[metric], label) {
					t.Errorf("%s names %s, which is neither a metric nor a label of %s", rule.Alert, label, metric)
				}
			}
		}
		if !strings.Contains(docs, "`"+rule.Alert+"`") {
			t.Errorf("the docs lack %s", rule.Alert)
		}
	}
	for metric := range labelsOf {
		if name := regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(metric, ""); !strings.Contains(docs, "`"+name+"`") {
			t.Errorf("the docs lack %s", name)
		}
	}
}

// groupsOf returns the first group of each match.
func groupsOf(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"anlyond/tests/checker"
)

const (
	soakCallers = 48
	// A search reads an account's last minutes, so a run's mail is spread over many.
	keysPerAccount = 1000
)

// A tenant is one environment, and what its callers have done and seen.
type tenant struct {
	id, slug, firstCursor     string
	agent, approver, operator client
	ledgers                   []func() []checker.Effect
	limits                    map[string]checker.Limit // by path

	mu    sync.Mutex
	asks  map[string]*checker.Ask
	heard map[string]bool
}

func (s *soak) newTenant(slug string) *tenant {
	if slug != "production" {
		s.cluster.run("environments", "create", slug)
	}
	key := func(name string, flags ...string) client {
		return client{t: s.t, key: s.cluster.run(append([]string{"keys", "create", "--env", slug, "--name", name}, flags...)...)}.at(s.cluster.replicas[0].process.Load())
	}
	n := &tenant{
		slug: slug, asks: map[string]*checker.Ask{}, heard: map[string]bool{}, limits: map[string]checker.Limit{},
		agent:    key("agent", "--scopes", "actions:invoke,actions:read,approvals:decide"),
		approver: key("approver", "--role", "approver"), operator: key("operator", "--role", "operator"),
	}
	for _, trade := range trades {
		s.setUp(n, trade)
	}
	n.operator.post("/events/topics/anlyon/subscriptions", object{"url": newEndpoint(s.t, s.subscriberOf(n))}).is(201)
	n.id, n.firstCursor = n.operator.get("/environment").text("id"), n.operator.stream("").cursor
	return n
}

func (s *soak) accounts() int { return 2 + s.invocations/keysPerAccount }

func (s *soak) setUp(n *tenant, trade *trade) {
	for i := range s.accounts() {
		secret, value := fmt.Sprint(strings.ToUpper(trade.name), i), fmt.Sprint(trade.keyPrefix, soakSecret, n.slug, i)
		account, ledger := trade.open(i)
		s.provider.accounts.Store("Bearer "+value, account)
		n.ledgers = append(n.ledgers, ledger)
		n.operator.call("PUT", "/secrets/"+secret, object{"value": value, "allowedHosts": []string{trade.host}}).is(200)
		for _, gated := range []bool{false, true} {
			n.operator.post("/actions", merge(trade.definition(secret), object{"name": trade.action(gated, i), "requiresApproval": gated})).is(201)
		}
	}
	limit := func(class string, amount int, per any) {
		body := merge(trade.limit(class), object{"name": "cap", "period": "total", "amount": amount, "per": per})
		n.limits["/impact-limits/"+n.operator.post("/impact-limits", body).is(201).text("id")] = checker.Limit{Pool: trade.name + " " + class, Amount: amount, PerRecipient: per != nil}
	}
	limit("counted", 1<<30, nil)
	limit("scarce", s.invocations*trade.share/60, nil)
	if trade.name == "email" {
		limit("scarce", 3, "recipient")
	}
}

func (t *trade) action(gated bool, account int) string {
	return fmt.Sprintf("%s-%v-%d", t.name, gated, account)
}

func (s *soak) subscriberOf(n *tenant) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || s.provider.roll("a webhook") < 20 {
			s.count("subscriber: answers 503")
			outage(w, r)
			return
		}
		s.scan("a webhook", string(body))
		n.mu.Lock()
		defer n.mu.Unlock()
		n.heard[gjson.GetBytes(body, "id").String()] = true
	}
}

func (s *soak) keepAsking(ctx context.Context) {
	for ctx.Err() == nil {
		i := int(s.asked.Add(1)) - 1
		s.newErrand(i).run()
	}
}

// An errand is all that callers do with one operation key.
type errand struct {
	*soak
	*tenant
	trade                                *trade
	ask                                  *checker.Ask
	number                               int
	key, action, class, resource, edited string
	random                               *rand.Rand
}

func (s *soak) newErrand(i int) *errand {
	n, number, random := s.tenants[i%2], i/2, rand.New(rand.NewPCG(s.seed, uint64(i)+1))
	ask := &checker.Ask{Gated: random.IntN(3) == 0, Approved: map[string]string{}, Stopped: map[string]bool{}}
	e := &errand{soak: s, tenant: n, trade: tradeOf(number), ask: ask, number: number, key: fmt.Sprint("key-", number), random: random}
	e.class, e.action = []string{"free", "counted", "scarce"}[random.IntN(3)], e.trade.action(ask.Gated, (number/keysPerAccount*2+number%2)%s.accounts())
	e.resource, ask.Pool, ask.Amount = fmt.Sprint(e.class, number), e.trade.name+" "+e.class, 1+random.IntN(2)
	if ask.Content, e.edited = e.trade.contents(random); e.trade.name == "email" {
		// Neighbours share recipients, so that they race for the last of a limit.
		ask.Recipients = []string{stranger(number / 20), fmt.Sprint("own", number, "@example.com")}[:ask.Amount]
	}
	e.record(func() { n.asks[e.key] = ask })
	return e
}

func (e *errand) record(change func()) {
	e.tenant.mu.Lock()
	defer e.tenant.mu.Unlock()
	change()
}

func (e *errand) chance(in int) bool { return e.random.IntN(in) == 0 }

func (e *errand) run() {
	body := object{"operationKey": e.key, "input": e.trade.input(e, e.ask.Content)}
	latest := e.follow(e.invoke(body))
	id := latest.Get("id").String()
	switch grade := latest.Get("grade").String(); {
	case (grade == "failed" || grade == "refused") && e.chance(2):
		e.count("caller: retries")
		e.follow(e.invoke(merge(body, object{"retryOf": id})))
	// Only where no limit applies: a wrong word frees capacity, by design.
	case grade == "unknown" && e.class == "free" && e.chance(2):
		e.count("caller: resolves by a guess")
		e.post(e.operator, "/actions/effects/"+id+"/resolve", ruling([]string{"succeeded", "failed"}[e.random.IntN(2)]))
		e.follow(e.invoke(merge(body, object{"retryOf": id})))
	case grade == "unknown":
		e.invoke(body)
	}
}

// invoke asks, and now and then has a twin ask the same at the same time.
func (e *errand) invoke(body object) gjson.Result {
	var twin sync.WaitGroup
	defer twin.Wait()
	if e.chance(5) {
		e.count("caller: repeats at once")
		twin.Go(func() { e.post(e.agent, "/actions/"+e.action+"/invoke", body) })
	}
	_, receipt := e.post(e.agent, "/actions/"+e.action+"/invoke", body)
	return receipt
}

// follow has an invocation that waits decided, by callers who race.
func (e *errand) follow(receipt gjson.Result) (latest gjson.Result) {
	if !receipt.Get("pendingApproval").Bool() {
		return receipt
	}
	id, approval := receipt.Get("id").String(), "/approvals/"+receipt.Get("approvalId").String()
	if e.chance(20) {
		selfApproved, _ := e.post(e.agent, approval+"/approve", nil)
		e.record(func() { e.ask.SelfApproved = e.ask.SelfApproved || selfApproved })
	}
	stop := func(caller client, path string) {
		if stopped, _ := e.post(caller, path, nil); stopped {
			e.record(func() { e.ask.Stopped[id] = true })
		}
	}
	var rivals sync.WaitGroup
	defer rivals.Wait()
	if e.chance(6) {
		e.count("caller: cancels")
		rivals.Go(func() { stop(e.agent, "/actions/invocations/"+id+"/cancel") })
	}
	if e.chance(6) {
		e.count("caller: denies")
		rivals.Go(func() { stop(e.approver, approval+"/deny") })
		if e.chance(2) {
			return receipt
		}
	}
	approved, ballot := e.ask.Content, object{}
	if e.chance(4) {
		e.count("caller: edits")
		approved = e.edited
		ballot["input"] = e.trade.input(e, approved)
	}
	e.record(func() { e.ask.Approved[id] = approved })
	if e.chance(5) {
		rivals.Go(func() { e.post(e.approver, approval+"/approve", ballot) })
	}
	_, latest = e.post(e.approver, approval+"/approve", ballot)
	return latest
}

// Callers are impatient, and hang up on a replica that is slow.
var impatient = &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: soakCallers}}

// post repeats a request on any replica until one gives a definite answer, and notes the grade that it shows.
func (e *errand) post(caller client, path string, body object) (succeeded bool, invocation gjson.Result) {
	encoded, _ := json.Marshal(merge(object{}, body))
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		chosen := e.cluster.replicas[rand.N(len(e.cluster.replicas))]
		if chosen.frozen.Load() && rand.N(50) > 0 {
			continue
		}
		server := chosen.process.Load()
		request, _ := http.NewRequest(http.MethodPost, server.url+"/api/v2"+path, strings.NewReader(string(encoded)))
		request.Header.Set("Authorization", "Bearer "+caller.key)
		response, err := impatient.Do(request)
		if err != nil {
			continue
		}
		text, err := io.ReadAll(response.Body)
		response.Body.Close()
		// The port of a killed replica may by now be another test's server.
		if err != nil || response.StatusCode == http.StatusServiceUnavailable || server.hasExited() && response.StatusCode >= 300 {
			continue
		}
		e.scan("an answer", string(text))
		if response.StatusCode == http.StatusInternalServerError {
			e.t.Errorf("%s: %s\n%s", path, text, lastLines(server.log()))
		}
		if invocation = gjson.GetBytes(text, "data.invocation"); !invocation.Exists() {
			invocation = gjson.GetBytes(text, "data")
		}
		if invocation.Get("effectId").Exists() {
			claim := checker.Claim{InvocationID: invocation.Get("id").String(), Grade: invocation.Get("grade").String(), Manual: invocation.Get("resolution").IsObject()}
			e.record(func() { e.ask.Seen = append(e.ask.Seen, claim) })
		}
		return response.StatusCode < 300, invocation
	}
	e.t.Errorf("no replica ever answered %s", path)
	return false, invocation
}

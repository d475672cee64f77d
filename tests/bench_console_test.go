package tests

import (
	"fmt"
	"testing"
)

// BenchmarkConsole times whole pages, with so many approvals pending. The newest page of them has the largest emails.
func BenchmarkConsole(b *testing.B) {
	for _, pending := range []int{100, 10_000} {
		w := newWorld(b)
		w.limit(1<<40, object{"period": "day"})
		admin, agents := w.signedIn("ann@example.com", "admin"), make([]client, 10)
		for i := range agents {
			agents[i] = w.key()
		}
		small, large := agents[0].invoke("gated", "small", object{"text": words(1 << 10)}), answer{}
		inParallel(16, pending-51, func(i int) { agents[(i+1)%10].invoke("gated", fmt.Sprint(i), object{"text": words(1 << 10)}).is(202) })
		for i := range 50 {
			large = w.agent.invoke("gated", fmt.Sprint("large", i), object{"text": words(250_000), "html": "<p>" + words(250_000)}).is(202)
		}
		for _, c := range [][2]string{
			{"inbox", "/inbox"}, {"review 1 KB", "/approvals/" + small.text("approvalId")}, {"review 500 KB", "/approvals/" + large.text("approvalId")},
			{"receipts", "/receipts"}, {"search", "/receipts?q=nowhere"}, {"overview", "/overview?last=month"}, {"limits", "/limits"}, {"halt", "/halt"},
		} {
			b.Run(fmt.Sprint(pending, "/", c[0]), func(b *testing.B) {
				for b.Loop() {
					if status := admin.get(c[1]).status; status != 200 {
						b.Fatal(status)
					}
				}
			})
		}
		w.discard()
	}
}

package tests

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

type stream struct {
	t     testing.TB
	lines *bufio.Scanner
	// cursor is the id of the last frame.
	cursor string
}

func (c client) stream(cursor string) *stream {
	c.t.Helper()
	request, _ := http.NewRequest(http.MethodGet, c.url+"/api/v2/stream", nil)
	request.Header = http.Header{"Authorization": {"Bearer " + c.key}, "Last-Event-Id": {cursor}}
	response, err := httpClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { response.Body.Close() })
	s := &stream{t: c.t, lines: bufio.NewScanner(response.Body)}
	equal(c.t, "the first frame", s.next().Get("type").String(), "ready")
	return s
}

// next returns the data of the next frame but heartbeats, or nothing once the stream has ended cleanly.
func (s *stream) next() gjson.Result {
	s.t.Helper()
	for frame := (map[string]string{}); s.lines.Scan(); {
		name, value, more := strings.Cut(s.lines.Text(), ": ")
		if frame[name] = value; !more && frame["event"] != "heartbeat" {
			s.cursor = frame["id"]
			return gjson.Parse(frame["data"])
		}
	}
	equal(s.t, "how the stream ended", s.lines.Err(), nil)
	return gjson.Result{}
}

func TestTheStreamResumesOnAnotherReplicaWithNothingLostOrRepeated(t *testing.T) {
	w := newWorld(t)
	w.agent.invoke("open", "before", nil).is(200)
	leaving := w.serve()
	live := w.approver.at(leaving).stream("")
	start := live.cursor
	w.agent.invoke("open", "first", nil).is(200)
	equal(t, "key", live.next().Get("data.operationKey").String(), "first")
	equal(t, "exit code", leaving.stop(), 0)
	equal(t, "more frames", live.next().Exists(), false)
	dying := w.serve()
	live = w.approver.at(dying).stream(live.cursor)
	dying.kill()
	equal(t, "more frames", live.next().Exists(), false)

	const sends = 300 // more entries than one read takes
	inParallel(16, sends, func(i int) { w.agent.invoke("open", fmt.Sprint(i), nil).is(200, "grade", "confirmed") })
	resumed, heard := w.approver.stream(live.cursor), map[string]bool{}
	for range sends {
		heard[resumed.next().Get("data.operationKey").String()] = true
	}
	equal(t, "distinct and new", len(heard) == sends && !heard["first"], true)
	equal(t, "the last", resumed.cursor, w.approver.get("/events").text("0.id"))
	equal(t, "from a ready frame", w.approver.stream(start).next().Get("data.operationKey").String(), "first")

	w.approver.get("/stream?cursor=12").blames("cursor")
	w.approver.get("/stream?cursor=" + start[:len(start)-1] + "z").blames("cursor")
}

func TestARevokedKeysStreamEndsBeforeTheNextEvent(t *testing.T) {
	w := newWorld(t)
	live := w.approver.stream("")
	w.run("keys", "revoke", w.approver.get("/auth/identity").text("apiKeyId")).succeeded(t)
	w.agent.invoke("open", "k", nil).is(200)
	equal(t, "frame", live.next().Get("type").String(), "revoked")
	equal(t, "more frames", live.next().Exists(), false)
}

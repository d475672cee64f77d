package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Garbage may pile up to this much, or to an eighth of what is in use if that is more.
const garbageRoom = 32 << 20

// paceCollector keeps Go's collector from its default, a fixed ratio, which is wrong at both ends:
// it would run many times a second over a heap of a few megabytes, and double the memory of many open streams.
func (s *Server) paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	used := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	var percent uint64
	s.every(ctx, 100*time.Millisecond, "heap", func(context.Context) error {
		metrics.Read(used)
		if next := max(12, 100*garbageRoom/max(4<<20, used[0].Value.Uint64()+used[1].Value.Uint64())); next != percent {
			percent = next
			debug.SetGCPercent(int(percent))
		}
		return nil
	})
}

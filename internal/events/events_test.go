package events

import (
	"testing"
	"time"
)

func FuzzAnIDGivesBackItsPosition(f *testing.F) {
	f.Add(int64(1), "evt_-00000001aaaaaaaaaaaa")
	f.Add(int64(1<<46), "")
	f.Fuzz(func(t *testing.T, position int64, other string) {
		event := Event{Position: max(1, position&(1<<46-1)), At: time.Unix(1e9, 0)}
		if got, ok := positionOf(event.ID()); !ok || got != event.Position {
			t.Fatalf("%s is at %d", event.ID(), got)
		}
		if got, ok := positionOf(other); ok && got < 1 {
			t.Fatalf("%q is at %d", other, got)
		}
	})
}

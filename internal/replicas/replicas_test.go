package replicas

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5"
)

var errReached = errors.New("the database was asked")

type tripwire struct{}

func (tripwire) Query(context.Context, string, ...any) (pgx.Rows, error) { return nil, errReached }

func TestAfterAnOutageNobodyIsBuriedUntilTheOthersHadTimeToBeHeard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Replica
		buries := func() bool { return errors.Is(r.Bury(t.Context(), tripwire{}), errReached) }
		for range 2 {
			for beats := range 5 {
				if r.noteHeard(); buries() != (beats >= 3) {
					t.Fatalf("after %d beats it buries: %v", beats, buries())
				}
				time.Sleep(BeatInterval)
			}
			if time.Sleep(Silence); buries() {
				t.Fatal("it buries while it is not heard itself")
			}
		}
	})
}

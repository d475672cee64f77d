package batch

import (
	"fmt"
	"testing"
	"testing/synctest"
)

func TestWhatWaitsBecomesTheNextSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sets [][]int
		proceed, returned := make(chan struct{}), make(chan int, 6)
		q := Queue[int]{
			Run:  func(set []int) { <-proceed; sets = append(sets, set) },
			Fits: func([]int) int { return 3 },
		}
		for i := range 6 {
			go func() { q.Do(i); returned <- i }()
			synctest.Wait()
		}
		for _, want := range []int{1, 4, 6} {
			proceed <- struct{}{}
			if synctest.Wait(); len(returned) != want {
				t.Errorf("%d callers have returned, want %d", len(returned), want)
			}
		}
		if got := fmt.Sprint(sets); got != "[[0] [1 2 3] [4 5]]" {
			t.Errorf("sets: %s", got)
		}
	})
}

// Package batch gathers concurrent calls into sets.
//
// There is no timer: whatever is waiting when one set ends becomes the next. A
// lone caller is a set of one and waits for nobody, and sets grow with load.
package batch

import "sync"

// A Queue runs one set at a time. Its zero value needs Run.
type Queue[T any] struct {
	// Run handles one set, and leaves each item's result in the item.
	Run func(set []T)
	// Fits says how many of the waiting items, oldest first, one set may take. Nil takes all.
	Fits func(waiting []T) int

	mu      sync.Mutex
	waiting []T
	done    []chan struct{}
	running bool
}

// Do returns once a set that holds item has run. That set begins after the call
// does, so it sees everything that happened before.
func (q *Queue[T]) Do(item T) {
	done := make(chan struct{})
	q.mu.Lock()
	q.waiting, q.done = append(q.waiting, item), append(q.done, done)
	idle := !q.running
	q.running = true
	q.mu.Unlock()

	// The first caller runs its own set, which saves a lone one two hand-offs,
	// and leaves any that gathered meanwhile to a goroutine.
	if idle && q.runSet() {
		go func() {
			for more := true; more; {
				more = q.runSet()
			}
		}()
	}
	<-done
}

// runSet reports whether more items wait.
func (q *Queue[T]) runSet() (more bool) {
	q.mu.Lock()
	n := len(q.waiting)
	if q.Fits != nil {
		n = max(1, min(q.Fits(q.waiting), n))
	}
	set, done := q.waiting[:n:n], q.done[:n:n]
	q.waiting, q.done = q.waiting[n:], q.done[n:]
	q.mu.Unlock()

	q.Run(set)
	for _, d := range done {
		close(d)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	q.running = len(q.waiting) > 0
	if !q.running {
		q.waiting, q.done = nil, nil
	}
	return q.running
}

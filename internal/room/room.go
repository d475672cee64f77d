// Package room bounds what a replica takes on at once, and shares that fairly.
//
// An environment may hold only as much as it leaves free. So one that floods
// gets half, two get a third each, and a newcomer always finds space.
package room

import (
	"sync"

	"github.com/google/uuid"
)

// A key may hold this much past its environment's share, so that a runaway
// agent does not shut out the operator who comes to halt it.
const allowance = 8

// A Room has a fixed size, in whatever unit its callers count.
type Room struct {
	mu   sync.Mutex
	free int
	// held is by the id of an environment or a key.
	held map[uuid.UUID]int
}

// New returns an empty room, of which one environment can fill share.
func New(share int) *Room { return &Room{free: 2 * share, held: map[uuid.UUID]int{}} }

// A Place is one request's part of a room.
type Place struct {
	room             *Room
	environment, key uuid.UUID
	size             int
}

// Enter never waits. It returns nil if there is no space.
func (r *Room) Enter(environment, key uuid.UUID, size int) *Place {
	r.mu.Lock()
	defer r.mu.Unlock()
	left := r.free - size
	if fair := r.held[environment]+size <= left; left < 0 || !fair && r.held[key]+size > allowance {
		return nil
	}
	place := &Place{room: r, environment: environment, key: key}
	place.grow(size)
	return place
}

// Shrink gives back all but size.
func (p *Place) Shrink(size int) {
	if size < p.size {
		p.room.mu.Lock()
		defer p.room.mu.Unlock()
		p.grow(size - p.size)
	}
}

// Leave gives it all back.
func (p *Place) Leave() { p.Shrink(0) }

func (p *Place) grow(by int) {
	p.size += by
	p.room.free -= by
	for _, holder := range [...]uuid.UUID{p.environment, p.key} {
		if p.room.held[holder] += by; p.room.held[holder] == 0 {
			delete(p.room.held, holder)
		}
	}
}

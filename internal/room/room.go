// Package room bounds what a replica takes on at once, and shares that fairly.
//
// An environment may hold only as much as it leaves free. So one that floods
// gets half, two get a third each, and a newcomer always finds space.
package room

import (
	"sync"

	"github.com/google/uuid"
)

// A Room has a fixed size, in whatever unit its callers count.
type Room struct {
	mu   sync.Mutex
	free int
	held map[uuid.UUID]int // by environment
}

// New returns an empty room, of which one environment can fill share.
func New(share int) *Room { return &Room{free: 2 * share, held: map[uuid.UUID]int{}} }

// A Place is one request's part of a room.
type Place struct {
	room        *Room
	environment uuid.UUID
	size        int
}

// Enter never waits. It returns nil if there is no space. An overdraft lets the
// environment go past its share, by half as much.
func (r *Room) Enter(environment uuid.UUID, size, overdraft int) *Place {
	r.mu.Lock()
	defer r.mu.Unlock()
	if left := r.free - size; size > 0 && (left < 0 || r.held[environment]+size > left+overdraft) {
		return nil
	}
	place := &Place{room: r, environment: environment}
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
	if p.room.held[p.environment] += by; p.room.held[p.environment] == 0 {
		delete(p.room.held, p.environment)
	}
}

package room

import (
	"testing"

	"github.com/google/uuid"
)

func fill(r *Room, environment uuid.UUID, overdraft int) (places []*Place) {
	for place := r.Enter(environment, 1, overdraft); place != nil; place = r.Enter(environment, 1, overdraft) {
		places = append(places, place)
	}
	return places
}

func TestAFloodLeavesSpaceForOthers(t *testing.T) {
	r, flooded := New(100), uuid.New()
	first, overdrawn, neighbour := fill(r, flooded, 0), fill(r, flooded, 16), fill(r, uuid.New(), 0)
	if len(first) != 100 || len(overdrawn) != 8 || len(neighbour) != 46 {
		t.Errorf("the flood got %d, an overdraft %d and another environment %d", len(first), len(overdrawn), len(neighbour))
	}
}

func TestNothingOverfillsARoom(t *testing.T) {
	r := New(100)
	var all []*Place
	for range 100 {
		all = append(all, fill(r, uuid.New(), 16)...)
	}
	if len(all) != 200 || r.Enter(uuid.New(), 0, 0) == nil {
		t.Errorf("%d got in, or one of no size did not", len(all))
	}
	for _, place := range all {
		place.Leave()
		place.Leave()
	}
	if r.free != 200 || len(r.held) != 0 {
		t.Errorf("once all have left, %d is free and %d hold some", r.free, len(r.held))
	}
}

func TestAPlaceOnlyShrinks(t *testing.T) {
	r, environment := New(100), uuid.New()
	place := r.Enter(environment, 90, 0)
	place.Shrink(30)
	place.Shrink(60)
	if more := fill(r, environment, 0); len(more) != 70 {
		t.Errorf("%d more got in", len(more))
	}
}

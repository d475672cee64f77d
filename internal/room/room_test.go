package room

import (
	"testing"

	"github.com/google/uuid"
)

func fill(r *Room, environment, key uuid.UUID) (places []*Place) {
	for place := r.Enter(environment, key, 1); place != nil; place = r.Enter(environment, key, 1) {
		places = append(places, place)
	}
	return places
}

func TestAFloodLeavesSpaceForOthers(t *testing.T) {
	r, flooded := New(100), uuid.New()
	first, operator, neighbour := fill(r, flooded, uuid.New()), fill(r, flooded, uuid.New()), fill(r, uuid.New(), uuid.New())
	if len(first) != 100 || len(operator) != allowance || len(neighbour) != 46 {
		t.Errorf("the flood got %d, another key %d and another environment %d", len(first), len(operator), len(neighbour))
	}
}

func TestNoNumberOfKeysOverfillsARoom(t *testing.T) {
	r, environment := New(100), uuid.New()
	var all []*Place
	for range 100 {
		all = append(all, fill(r, environment, uuid.New())...)
	}
	if len(all) != 200 {
		t.Errorf("%d got in", len(all))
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
	r, environment, key := New(100), uuid.New(), uuid.New()
	place := r.Enter(environment, key, 90)
	place.Shrink(30)
	place.Shrink(60)
	if more := fill(r, environment, key); len(more) != 70 {
		t.Errorf("%d more got in", len(more))
	}
}

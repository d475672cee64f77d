package ids

import (
	"regexp"
	"testing"
	"time"
)

func TestIDsHaveTheWireFormAndSortByAge(t *testing.T) {
	form, previous := regexp.MustCompile(`^inv_[A-Za-z0-9_-]{21}$`), ""
	for range 200 {
		id := New("inv_")
		if !form.MatchString(id) || !Is("inv_", id) || id <= previous {
			t.Fatalf("%q follows %q", id, previous)
		}
		previous = id
		time.Sleep(2 * time.Microsecond)
	}
}

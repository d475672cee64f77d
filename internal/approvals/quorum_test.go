package approvals

import (
	"testing"

	"pgregory.net/rapid"
)

func TestLacksCountsPeopleAndNotDemands(t *testing.T) {
	ann, bob, either := []string{"ann"}, []string{"bob"}, []string{"ann", "bob"}
	for want, quorum := range map[int]Quorum{0: nil, 1: {{1, nil}, {1, ann}, {1, either}}, 2: {{1, ann}, {1, bob}}, 3: {{3, nil}, {1, ann}, {1, bob}}} {
		if got := quorum.Lacks(nil); got != want {
			t.Errorf("%v lacks %d, want %d", quorum, got, want)
		}
	}
}

func TestAJoinedQuorumIsMetExactlyWhenEachPartIs(t *testing.T) {
	people := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"", "a", "b", "c", "d"}), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		var joined Quorum
		voters, allMet := people.Draw(t, "voters"), true
		for range rapid.IntRange(1, 4).Draw(t, "parts") {
			part := Quorum{{Count: rapid.IntRange(1, 3).Draw(t, "count"), Among: people.Draw(t, "among")}}
			joined, allMet = joined.And(part), allMet && part.Lacks(voters) == 0
		}
		if met := joined.Lacks(voters) == 0; met != allMet {
			t.Fatalf("%v is met: %v", joined, met)
		}
	})
}

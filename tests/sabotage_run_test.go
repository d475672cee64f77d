//go:build sabotage

package tests

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheFaultRunCatchesEverySabotage(t *testing.T) {
	kinds := slices.DeleteFunc(slices.Clone(faultKinds), func(kind faultKind) bool { return kind.name != "killed after the provider takes the write" })
	for _, s := range sabotages {
		t.Run(s.guarantee+"/"+s.name, func(t *testing.T) {
			found := runSoak(t, s.build(t), soakPlan{*soakSeed, 1000, 3, kinds})[s.guarantee]
			if len(found) == 0 {
				t.Fatal("it was not caught")
			}
			t.Logf("caught %d times, as in: %s", len(found), found[0])
		})
	}
}

func TestGuessingAtEveryChanceKeepsTheGuarantees(t *testing.T) {
	eager := sabotage{edits: []edit{alwaysGuess}}.build(t)
	for guarantee, found := range runSoak(t, eager, soakPlan{*soakSeed, 20_000, 200, faultKinds}) {
		t.Errorf("%s is broken %d times, as in: %s", guarantee, len(found), found[0])
	}
}

// build compiles anlyond with the edits laid over its source, which stays as it is.
func (s sabotage) build(t *testing.T) (program string) {
	dir, replace := t.TempDir(), map[string]string{}
	for path, source := range s.apply(t) {
		replace[path] = filepath.Join(dir, filepath.Base(path))
		equal(t, "writing", os.WriteFile(replace[path], []byte(source), 0o600), nil)
	}
	overlay, _ := json.Marshal(object{"Replace": replace})
	equal(t, "writing", os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600), nil)
	program = filepath.Join(dir, "anlyond")
	if output, err := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", program, "../cmd/anlyond").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

package cache

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.uber.org/zap"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/store"
)

// A setting that two different values hash alike would leave a stale result in use.
func TestSettingsThatDifferHaveDifferentDigests(t *testing.T) {
	type model = calibrate.ErrorModel
	seen := map[string]int{}
	for i, setting := range []any{
		model{},
		model{Discrepancy: &calibrate.Discrepancy{Relative: &calibrate.Amount{}}},
		model{Discrepancy: &calibrate.Discrepancy{Relative: &calibrate.Amount{Fixed: new(0.0)}}},
		model{Discrepancy: &calibrate.Discrepancy{GP: &calibrate.GaussianProcess{}}},
		model{Systematics: map[string]calibrate.Correlation{"a": {Length: 0.2}, "b": {Correlation: "none"}}},
		model{Systematics: map[string]calibrate.Correlation{"b": {Length: 0.2}, "a": {Correlation: "none"}}},
		calibrate.Uniform("a", 0, 1),
		calibrate.Uniform("a", 0, 1+1e-15),
		calibrate.Uniform("a", 1e-300, 1),
		calibrate.Parameter{Name: "a", Range: []float64{0, 1}, Fixed: new(0.0)},
		[]string{"a, b"},
		[]string{"a", "b"},
	} {
		if Digest(setting) != Digest(&setting) {
			t.Errorf("setting %d has no steady digest", i)
		}
		if j, taken := seen[Digest(setting)]; taken {
			t.Errorf("settings %d and %d hash alike", j, i)
		}
		seen[Digest(setting)] = i
	}
}

func TestADigestDependsOnlyOnTheKeysAndValuesThatAreSet(t *testing.T) {
	type before struct {
		Kernel string    `yaml:"kernel"`
		Range  []float64 `yaml:"range,omitempty"`
	}
	type after struct {
		Ends    []float64 `yaml:"range"`
		Added   *int      `yaml:"added"`
		Renamed string    `yaml:"kernel"`
	}
	want := store.Hash([]byte(`{kernel:"matern52",range:[1e-07,2,]}`))
	if Digest(before{"matern52", []float64{1e-7, 2}}) != want || Digest(after{Ends: []float64{1e-7, 2}, Renamed: "matern52"}) != want {
		t.Error("the digest has changed, so Digests must grow")
	}
}

func TestEditsAreNamedAcrossAChangeOfDigests(t *testing.T) {
	folder := store.Empty(t.TempDir())
	step := func(seed int, table string, version int) []Step {
		return []Step{{Name: "design", Version: version, Run: func(context.Context, *Output) error { return nil }, Key: func(k *Key) {
			k.Of("pbpb").Setting("seed", seed)
			k.Source("table", func() (string, error) { return table, nil })
		}}}
	}
	made := step(1, "first", 1)
	inputs, _, _ := Miss(folder, made[0])
	inputs["seed of pbpb"] = "as an earlier version hashed it"
	if err := Do(t.Context(), folder, made[0], inputs, zap.NewNop(), nil); err != nil {
		t.Fatal(err)
	}
	Rekey(folder, step(1, "second", 1)) // which must not take the table for read
	for _, c := range []struct {
		steps []Step
		want  []string
	}{{made, nil}, {step(1, "first", 2), nil}, {step(2, "second", 1), []string{"seed of pbpb", "table"}}} {
		if got, err := Edited(folder, c.steps); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("got %v and %v, want %v", got, err, c.want)
		}
	}
}

func TestACheckpointHoldsOnlyForItsKeyAndWhileIntact(t *testing.T) {
	c := Checkpoint{filepath.Join(t.TempDir(), "a.checkpoint"), "key"}
	if err := c.Save([]byte("the\nstate")); err != nil || string(c.Load()) != "the\nstate" {
		t.Fatalf("got %q and %v", c.Load(), err)
	}
	if state := (Checkpoint{c.Path, "other"}).Load(); state != nil {
		t.Errorf("other inputs resume from %q", state)
	}
	if err := os.Truncate(c.Path, 72); err != nil || c.Load() != nil {
		t.Errorf("a cut file gives %q (%v)", c.Load(), err)
	}
}

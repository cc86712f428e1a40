package pipeline

import (
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/store"
)

// A setting that two different values hash alike would leave a stale result in use.
func TestSettingsThatDifferHaveDifferentKeys(t *testing.T) {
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
		k := key{inputs: store.Inputs{}}
		k.setting("first", setting)
		k.setting("again", setting)
		if k.err != nil || k.inputs["first"] != k.inputs["again"] {
			t.Errorf("setting %d has no steady hash: %v", i, k.err)
		}
		if j, taken := seen[k.inputs["first"]]; taken {
			t.Errorf("settings %d and %d hash alike", j, i)
		}
		seen[k.inputs["first"]] = i
	}
}

package confirm

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/lists"
)

// Twenty observables are measured to ±2. The first few are missed by the emulator in both runs.
func TestVerdictNeedsErrorsBothUnforeseenAndLarge(t *testing.T) {
	const m = 20
	measured := calibrate.Measurements{Values: make([]float64, m), Sigma: slices.Repeat([]float64{2}, m)}
	measured.Observables = lists.Map(lists.Indices(m), func(j int) string { return fmt.Sprint("y", j) })
	data := expect.Must(calibrate.NewData(measured, calibrate.ErrorModel{}))
	for name, c := range map[string]struct {
		missed, planned int
		miss, sd        float64
		want            check.Level
	}{
		"foreseen":     {m, 2, 10, 10, check.Pass},
		"negligible":   {m, 2, 0.1, 0.001, check.Pass},
		"notable":      {m, 2, 1, 0.1, check.Warn},
		"dominant":     {m, 2, 3, 0.1, check.Fail},
		"one of many":  {1, 2, 2.2, 0.5, check.Warn},
		"a failed run": {m, 3, 0, 1, check.Warn},
		"undefined":    {1, 2, math.NaN(), 1, check.Fail},
	} {
		v := emulator.Validation{Runs: []int{0, 1}, Truth: mat.NewDense(2, m, nil), Mean: mat.NewDense(2, m, nil)}
		v.Observables = lists.Map(measured.Observables, func(name string) emulator.ObservableScore { return emulator.ObservableScore{Name: name} })
		for j := range c.missed {
			v.Truth.SetCol(j, []float64{c.miss, -c.miss})
			v.Observables[j].ResidualSD = c.miss / c.sd
		}
		r := expect.Must(Compare(v, data, c.planned))
		if r.Verdict != c.want {
			t.Errorf("%s: the verdict is %s, want %s", name, r.Verdict, c.want)
		}
		if !math.IsNaN(c.miss) {
			expect.Near(t, name, r.Error, c.miss/2*math.Sqrt(float64(c.missed)/m), 1e-12)
		}
	}
	if _, err := Compare(emulator.Validation{}, data, 3); err == nil {
		t.Error("no runs confirmed the emulator")
	}
}

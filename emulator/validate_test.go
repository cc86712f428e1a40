package emulator

import (
	"math"
	"testing"

	"github.com/emucal/emucal/internal/expect"
)

func TestModelGivesItsOwnScores(t *testing.T) {
	runs, test, failed := simulate(1, 30, 2, 0.01, spectrum), simulate(2, 20, 2, 0.01, spectrum), simulate(3, 5, 2, math.NaN(), spectrum)
	m := fit(t, runs, Options{})
	own, held := m.LeaveOneOut(runs), m.HeldOut(test)
	same := func(what string, got, want Validation) {
		if got.Method != want.Method || got.NRMSE != want.NRMSE {
			t.Errorf("%s: %s %g, want %s %g", what, got.Method, got.NRMSE, want.Method, want.NRMSE)
		}
	}
	same("no held-out runs", expect.Must(m.Validate(runs, nil)), own)
	same("failed held-out runs", expect.Must(m.Validate(runs, &failed)), own)
	same("held-out runs", expect.Must(m.Validate(runs, &test)), held)
	same("given", m.WithValidation(held).Validation(), held)
	runs.Y.Zero()
	same("carried from training", m.Validation(), own)
}

func TestUndefinedScoresAreNaN(t *testing.T) {
	f := func(x []float64) []float64 { return []float64{math.Sin(3 * x[0]), 0.1} }
	m, test := fit(t, simulate(1, 20, 1, 0, f), Options{}), simulate(2, 10, 1, 0, f)
	v := m.HeldOut(test)
	if s := v.Observables[1]; !math.IsNaN(s.NRMSE) || !math.IsNaN(s.NMedAE) || s.Coverage90 != 1 || v.NRMSE != v.Observables[0].NRMSE {
		t.Errorf("a constant scores %+v, and the whole %g", s, v.NRMSE)
	}
	test.Y.Set(3, 1, 0.2)
	if s := m.HeldOut(test).Observables[1]; s.Coverage90 != 0.9 {
		t.Errorf("a constant that is wrong in one run of ten scores %+v", s)
	}
	v = m.HeldOut(simulate(2, 10, 1, math.NaN(), f))
	s := scoreObservable("unpredicted", []float64{1, 2, 3}, []float64{1, 2, math.NaN()}, []float64{1, 1, math.NaN()}, 1)
	for _, score := range []float64{v.NRMSE, v.NMedAE, v.Coverage90, v.MedianPull, s.NRMSE, s.NMedAE, s.MedianPull, s.ResidualMean} {
		if !math.IsNaN(score) {
			t.Fatalf("no runs score %+v, and a prediction of NaN %+v", v, s)
		}
	}
	within(t, "coverage with a prediction of NaN", s.Coverage90, 0.66, 0.67)
}

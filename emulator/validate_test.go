package emulator

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/fault"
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

func TestHeldOutRunsJoinByName(t *testing.T) {
	runs, test := declare(simulate(1, 30, 2, 0.01, spectrum), 0.01), declare(simulate(2, 20, 2, 0.01, spectrum), 0.01)
	test.Errors.Apply(func(_, j int, e float64) float64 { return e * float64(1+j) }, test.Errors)
	m := fit(t, runs, Options{})

	// The columns in reverse, then an observable that always fails, in ranges of their own.
	other := Runs{
		Space: design.Space{{Name: "b", High: 2}, {Name: "a", Low: 0.5, High: 3}}, Observables: slices.Insert(slices.Clone(test.Observables), 0, "extra"),
		X: mat.NewDense(20, 2, nil), Y: mat.NewDense(20, 9, nil), Errors: mat.NewDense(20, 9, nil),
	}
	slices.Reverse(other.Observables)
	for i := range 20 {
		for to, from := range map[*mat.Dense]*mat.Dense{other.X: test.X, other.Y: test.Y, other.Errors: test.Errors} {
			slices.Reverse(to.RawRowView(i)[:copy(to.RawRowView(i), from.RawRowView(i))])
		}
		other.Y.Set(i, 8, math.NaN())
	}
	if got, want := m.HeldOut(other), m.HeldOut(test); !reflect.DeepEqual(got, want) {
		t.Errorf("NRMSE %g with the columns shuffled, and %g without", got.NRMSE, want.NRMSE)
	}

	other.Space[0].Name, other.Observables[0] = "B", "Y7"
	if v := m.HeldOut(other); len(v.Runs) > 0 || !slices.Equal(v.Missing, []string{"b", "y7"}) {
		t.Errorf("scored %d runs that lack %v", len(v.Runs), v.Missing)
	}
	if _, err := m.Validate(runs, &other); !fault.IsInput(err) || !strings.Contains(err.Error(), "lack b, y7") {
		t.Errorf("got %v", err)
	}
}

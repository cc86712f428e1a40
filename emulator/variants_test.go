package emulator

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

// waveRuns are runs of sin(frequency·a·b), with normal noise of the given sd.
func waveRuns(n int, frequency, noise float64) Runs {
	runs := Runs{
		Space:       design.Space{{Name: "a", High: 1}, {Name: "b", High: 1}},
		Observables: []string{"y"}, X: mat.NewDense(n, 2, nil), Y: mat.NewDense(n, 1, nil),
	}
	src := rng.New(1, "wave")
	for i := range n {
		a, b := src.Float64(), src.Float64()
		runs.X.SetRow(i, []float64{a, b})
		runs.Y.Set(i, 0, math.Sin(frequency*a*b)+noise*src.NormFloat64())
	}
	return runs
}

// With folds so many that none holds two runs, the variants are the leave-one-out predictions.
func TestFoldsOfOneRunAreLeaveOneOut(t *testing.T) {
	const n, folds = 20, 200
	runs := waveRuns(n, 3, 0.05)
	m := expect.Must(Fit(t.Context(), runs, Options{}, nil, nil))
	means, _ := m.family.(*pcaGP).crossValidated()
	made := 0
	for fold := range folds {
		if m.WithoutFold(fold, folds) != nil {
			made++
		}
	}
	if made != n {
		t.Fatalf("%d folds hold a run, want %d", made, n)
	}
	for i := range n {
		_, fraction := math.Modf(float64(i) * math.Phi)
		got, _ := ComponentsAt(m.WithoutFold(int(fraction*folds), folds), linalg.PickRows(runs.X, []int{i}))
		if math.Abs(got.At(0, 0)-means.At(i, 0)) > 1e-6 {
			t.Errorf("run %d: %g without its fold, %g by leave-one-out", i, got.At(0, 0), means.At(i, 0))
		}
	}
}

func TestOnlyRivalStructuresAreOffered(t *testing.T) {
	inputs := Options{Inputs: []string{"a*b"}, Hide: []string{"a", "b"}}
	for name, c := range map[string]struct {
		runs    Runs
		options Options
		offered bool
	}{
		"no inputs":                 {waveRuns(40, 3, 0.1), Options{}, false},
		"inputs that gain little":   {waveRuns(40, 3, 0.1), inputs, true},
		"inputs that gain far more": {waveRuns(40, 12, 0), inputs, false},
	} {
		m := expect.Must(Restore(expect.Must(Fit(t.Context(), c.runs, c.options, nil, nil)).Record()))
		other := m.Restructured(t.Context(), WithoutInputs)
		if (other != nil) != c.offered {
			t.Errorf("%s: offered is %t", name, other != nil)
		}
		if other == nil {
			continue
		}
		// These points share a·b, so only a model of a and b themselves tells them apart.
		y := other.Predict(mat.NewDense(2, 2, []float64{0.4, 0.8, 0.8, 0.4})).Mean
		if y.At(0, 0) == y.At(1, 0) || math.Abs(y.At(0, 0)-math.Sin(3*0.32)) > 0.15 {
			t.Errorf("%s: the other structure predicts %v", name, mat.Col(nil, 0, y))
		}
	}
}

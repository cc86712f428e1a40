package sampler

import (
	"math"
	"reflect"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/numeric"
)

// misled has the approximation of another target, and states a small error.
type misled struct {
	smooth
	other flat
}

func (misled) Approximates() bool { return true }

func (m misled) Approximate(near *mat.Dense, rough bool) Approximation {
	a := approximated{smooth: smooth{m.other}}.Approximate(near, rough)
	a.Error = 0.2
	return a
}

// tilted multiplies the likelihood by e^2, and shifts its first parameter by so many sds.
func tilted(s shape, shift float64) flat {
	f := s.flat
	f.like = func(grad, x []float64) float64 {
		value := s.like(grad, x)
		grad[0] += shift / s.sd[0]
		return value + 2 + shift*(x[0]-s.mean[0])/s.sd[0]
	}
	return f
}

func TestSurrogateTransitionsAreExact(t *testing.T) {
	s := correlated(10)
	for seed := range uint64(3) {
		r := mustRun(t, misled{smooth{s.flat}, tilted(s, 0.5)}, Options{ESS: 4000}, seed)
		if err := s.compare(r); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		if e := r.Evaluations; e.Exact+e.Gradient > int64(len(r.LogPrior)*r.Thin)+1000 {
			t.Errorf("seed %d: %+v for %d draws", seed, e, len(r.LogPrior))
		}
		checkDensities(t, s.flat, r)
	}
}

func TestThinnedChainsJoinTheirTransitions(t *testing.T) {
	s := correlated(10)
	for seed := range uint64(3) {
		run, err := newRun(misled{smooth{s.flat}, tilted(s, 0.5)}, Options{}, seed)
		if err != nil {
			t.Fatal(err)
		}
		thinned := func() algorithm {
			return &mcmc{config: autoConfig, Recorder: recorder{Halvings: 3, Traces: make([]trace, run.Populations), NextCheck: 256, RoundSteps: 5}}
		}
		r, err := run.loop(t.Context(), thinned, Hooks{})
		if err != nil {
			t.Fatal(err)
		}
		if err := s.compare(r); err != nil || r.Thin != 8 || r.Evaluations.Exact > int64(4*len(r.LogPrior)) {
			t.Errorf("seed %d: %+v for %d draws, thinned by %d: %v", seed, r.Evaluations, len(r.LogPrior), r.Thin, err)
		}
		checkDensities(t, s.flat, r)
	}
}

func TestASurrogateThatProvesPoorIsDropped(t *testing.T) {
	s := correlated(10)
	for seed, shift := range []float64{2, 3, 5, 8} {
		r := mustRun(t, misled{smooth{s.flat}, tilted(s, shift)}, Options{}, uint64(seed))
		if err := s.compare(r); err != nil || shift >= 5 && r.Evaluations.Gradient < 5000 {
			t.Errorf("shifted by %g sd, after %+v: %v", shift, r.Evaluations, err)
		}
	}
}

// Where an emulator has no runs, its variance gives the likelihood a floor that the surrogate lacks.
func TestMassThatTheSurrogateLacksIsFound(t *testing.T) {
	const dim, width, mass = 10, 0.04, 0.3
	peak := cube(dim, 0, 1, func(grad, x []float64) (sum float64) {
		clear(grad)
		for j, v := range x[:3] {
			value, slope := logNormal(v, 0.2, width)
			sum, grad[j] = sum+value, slope
		}
		return sum
	})
	whole := peak
	whole.like = func(grad, x []float64) float64 {
		own := peak.like(grad, x) + math.Log(1-mass)
		floor, slope := logNormal(x[0], 0.8, 0.05)
		sum := numeric.LogAdd(own, floor+math.Log(mass))
		floats.Scale(math.Exp(own-sum), grad)
		grad[0] += (1 - math.Exp(own-sum)) * slope
		return sum
	}
	for seed := range uint64(3) {
		r := mustRun(t, misled{smooth{whole}, peak}, Options{}, seed)
		far := floats.Count(func(x float64) bool { return x > 0.5 }, mat.Col(nil, 0, r.Draws))
		if share := float64(far) / float64(len(r.LogPrior)); math.Abs(share-mass) > 0.06 {
			t.Errorf("seed %d: the floor holds %.2f of the draws, want %g", seed, share, mass)
		}
	}
}

func TestBatchesGiveTheSameDrawsOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	o := Options{ESS: 2 * essPerBatch}
	one := mustRun(t, emulated(), o, 1)
	runtime.GOMAXPROCS(24)
	if many := mustRun(t, emulated(), o, 1); one.Walkers != 2*lanes || !reflect.DeepEqual(one, many) {
		t.Errorf("with %d walkers the draws differ", one.Walkers)
	}
}

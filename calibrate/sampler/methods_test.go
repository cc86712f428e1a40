package sampler

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/fault"
)

// sigmas is how many stated errors an estimate may be off by. The tests make
// some hundred comparisons, each of which passes it by chance once in 15,000.
const sigmas = 4

func mustRun(t *testing.T, target Target, o Options, seed uint64) *Result {
	t.Helper()
	r, err := Run(t.Context(), target, o, seed, Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// compare returns how a result differs from the known answers.
func (s shape) compare(r *Result) error {
	var errs []error
	if !r.Converged {
		errs = append(errs, errors.New(r.Stop))
	}
	for j := range s.mean {
		x := mat.Col(nil, j, r.Draws)
		if mean := stat.Mean(x, nil); !(math.Abs(mean-s.mean[j]) < sigmas*r.Diagnostics[j].MCSE) {
			errs = append(errs, fmt.Errorf("mean %d is %g ± %g, want %g", j, mean, r.Diagnostics[j].MCSE, s.mean[j]))
		}
		for i, v := range x {
			x[i] = math.Abs(v-s.mean[j]) / s.sd[j]
		}
		floats.Mul(x, x)
		// The error of a variance is itself poorly known where the tails are long.
		if ratio, err := stat.Mean(x, nil), r.Diagnose(x).MCSE; !(math.Abs(ratio-1) < sigmas*err+0.03) {
			errs = append(errs, fmt.Errorf("variance %d is %g ± %g of the true one", j, ratio, err))
		}
	}
	if e := r.Evidence; e != nil && !(math.Abs(e.Value-s.logEvidence) < sigmas*e.Error+1e-6) {
		errs = append(errs, fmt.Errorf("log evidence %g ± %g, want %g", e.Value, e.Error, s.logEvidence))
	}
	return errors.Join(errs...)
}

var (
	// global methods find and weigh separate modes.
	global       = []string{"auto", "tempering", "smc", "nested", "grid", "importance", "rejection"}
	withEvidence = append([]string{"laplace", "variational"}, global...)
	// withLikelihood is every method but abc.
	withLikelihood = slices.DeleteFunc(Methods(), func(m string) bool { return m == "abc" })
)

func TestEveryMethodFindsKnownAnswers(t *testing.T) {
	for _, c := range []struct {
		shape
		methods []string
	}{
		{correlated(2), withLikelihood},
		{boundary(), withLikelihood},
		{banana(0.5, 0.5), withLikelihood},
		{ordered(), withLikelihood},
		{lowered(correlated(1), 1e9), withLikelihood},
		{needle(1), slices.DeleteFunc(slices.Clone(withLikelihood), func(m string) bool { return m == "rejection" })},
		{twoModes(2, 0.3), global},
		{plateau(), global},
	} {
		for _, method := range c.methods {
			t.Run(c.name+"/"+method, func(t *testing.T) {
				t.Parallel()
				r := mustRun(t, smooth{c.flat}, Options{Method: method, ESS: 500}, 1)
				if err := c.compare(r); err != nil {
					t.Error(err)
				}
				if want := slices.Contains(withEvidence, method); (r.Evidence != nil) != want {
					t.Errorf("evidence %v, want one: %v", r.Evidence, want)
				}
				checkDensities(t, c.flat, r)
			})
		}
	}
}

// checkDensities checks that each draw carries its own exact densities.
func checkDensities(t *testing.T, target Target, r *Result) {
	t.Helper()
	prior, like := make([]float64, len(r.LogPrior)), make([]float64, len(r.LogPrior))
	target.LogPrior(prior, r.Draws)
	if err := target.LogLikelihood(like, r.Draws); err != nil || !slices.Equal(prior, r.LogPrior) || !slices.Equal(like, r.LogLikelihood) {
		t.Errorf("the stored log densities are not those of the draws (error %v)", err)
	}
}

func TestUnboundedPriorsWithoutGradients(t *testing.T) {
	for _, method := range withLikelihood {
		if err := conjugateAnswers().compare(mustRun(t, conjugate{}, Options{Method: method}, 1)); err != nil {
			t.Errorf("%s: %v", method, err)
		}
	}
}

// A chain rule can give 0 × ∞ where the density is smooth, as in xⁿ at x = 0.
func TestAGradientThatIsNotFiniteIsDifferenced(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		s, exact := correlated(3), correlated(3).like
		s.like = func(grad, x []float64) float64 {
			value := exact(grad, x)
			if math.IsNaN(bad) || x[0] > 1 {
				grad[1] = bad
			}
			return value
		}
		for _, target := range []Target{smooth{s.flat}, approximated{smooth{s.flat}, 0.3, 2}} {
			for _, method := range []string{"auto", "nuts", "hmc", "laplace", "variational"} {
				r := mustRun(t, target, Options{Method: method, Budget: 300_000}, 1)
				if err := s.compare(r); err != nil || r.Divergences > 0 {
					t.Errorf("%s with %g: %d divergences: %v", method, bad, r.Divergences, err)
				}
			}
			if o := mustMaximise(t, target, Search{}); !floats.EqualApprox(o.X, s.mean, 1e-4) {
				t.Errorf("with %g the maximum is %v", bad, o.X)
			}
		}
	}
}

func TestABiasedSamplerIsToldApart(t *testing.T) {
	// A random walk that accepts as if the density were raised to the power 0.8.
	biased := func(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
		warm := *k
		warm.Level.Beta *= 0.8
		metropolis(w, &warm, walkers, stats)
	}
	s := correlated(2)
	r, err := expect.Must(newRun(s.flat, Options{}, 1)).loop(t.Context(), chains(func(r *run) chainConfig { return localConfig(r, biased) }), Hooks{})
	if err != nil || !r.Converged {
		t.Fatalf("the biased sampler should converge, to the wrong answer: %v", err)
	}
	if s.compare(r) == nil {
		t.Error("a biased sampler passed")
	}
}

func TestAutoOnHardShapes(t *testing.T) {
	type hard struct {
		name string
		shape
		target Target
	}
	var cases []hard
	for name, s := range map[string]shape{
		"unequal modes": twoModes(3, 0.1), "a mode that annealing loses": twoModes(10, 0.2), "a peak on a plateau": spike(),
		"32 modes":   lattice(),
		"thin tails": banana(2, 0.05), "funnel": funnel(3), "needle": needle(4), "a tiny basin": twoModes(2, 0.01),
	} {
		cases = append(cases, hard{name, s, smooth{s.flat}})
	}
	for _, s := range []shape{twoModes(3, 0.1), banana(2, 0.05), correlated(12)} {
		cases = append(cases, hard{s.name + " without gradients", s, s.flat})
	}
	wide, wrong, lost := correlated(50), correlated(3), twoModes(10, 0.2)
	cases = append(cases, hard{"a lost mode of an emulator", lost, approximated{smooth{lost.flat}, 0.3, 2}})
	cases = append(cases, hard{"50 parameters", wide, smooth{wide.flat}}, hard{"a poor approximation", wrong, approximated{smooth{wrong.flat}, 1, 1}})
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if err := c.compare(mustRun(t, c.target, Options{}, 1)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAutoWeighsTwoModes(t *testing.T) {
	r := mustRun(t, twoModes(2, 0.1).flat, Options{ESS: 10000}, 1)
	lower := floats.Count(func(x float64) bool { return x < 0 }, mat.Col(nil, 0, r.Draws))
	if share := float64(lower) / float64(len(r.LogPrior)); math.Abs(share-0.3) > 0.02 {
		t.Errorf("the lighter mode holds %.3f of the draws, want 0.3", share)
	}
}

func TestLocalMethodsFailRhatOnTwoModes(t *testing.T) {
	for _, method := range []string{"metropolis", "hmc", "nuts", "ensemble"} {
		r := mustRun(t, smooth{twoModes(6, 0.3).flat}, Options{Method: method, Budget: 100_000}, 1)
		if r.Converged || r.Diagnostics[0].Rhat < 1.1 {
			t.Errorf("%s: converged %v with R-hat %.3f", method, r.Converged, r.Diagnostics[0].Rhat)
		}
	}
}

func TestAutoDropsAPoorApproximation(t *testing.T) {
	s := correlated(3)
	good := mustRun(t, approximated{smooth{s.flat}, 0.3, 2}, Options{}, 1)
	if good.Evaluations.Gradient > 1000 { // the search for modes takes a few
		t.Errorf("a good approximation took %d exact gradients", good.Evaluations.Gradient)
	}
	bad := mustRun(t, approximated{smooth{s.flat}, 6, 2}, Options{}, 1)
	if err := s.compare(bad); err != nil || bad.Evaluations.Gradient < 5000 || bad.Acceptance < 0.6 {
		t.Errorf("a bad approximation gave acceptance %.2f after %d exact gradients: %v", bad.Acceptance, bad.Evaluations.Gradient, err)
	}
}

// The bounds are counts, so they hold on any machine.
func TestAutoNeedsFewEvaluationsOnAnEmulator(t *testing.T) {
	short := mustRun(t, emulated(), Options{}, 1).Evaluations.cost()
	long := mustRun(t, emulated(), Options{ESS: 10000}, 1).Evaluations.cost()
	if perSample := float64(long-short) / 9000; short > 25_000 || perSample > 10 {
		t.Errorf("ESS 1000 cost %d evaluations, and each further sample %.1f", short, perSample)
	}
}

func TestDivergencesAreReported(t *testing.T) {
	for _, method := range []string{"hmc", "nuts"} {
		if r := mustRun(t, smooth{correlated(2).flat}, Options{Method: method}, 1); r.Divergences > 0 || r.Warnings != nil {
			t.Errorf("%s diverged %d times on a Gaussian", method, r.Divergences)
		}
		if r := mustRun(t, smooth{funnel(5).flat}, Options{Method: method, Budget: 300_000}, 1); r.Divergences == 0 || r.Warnings == nil {
			t.Errorf("%s reported no divergences in a funnel", method)
		}
	}
}

func TestLaplaceReportsAPoorFit(t *testing.T) {
	r := mustRun(t, smooth{funnel(10).flat}, Options{Method: "laplace", Budget: 100_000}, 1)
	if r.Converged || *r.ParetoK < maxParetoK || !strings.Contains(r.Stop, "Pareto") {
		t.Errorf("converged %v with k̂ = %.2f: %s", r.Converged, *r.ParetoK, r.Stop)
	}
}

// Errors are honest when the squared misses, in stated errors, average near one.
func TestStatedErrorsMatchTheScatterOverSeeds(t *testing.T) {
	const seeds = 16 // the root mean square then lies within [0.45, 1.6] 999 times in 1000
	s := correlated(1)
	for _, method := range append([]string{"ensemble", "metropolis"}, withEvidence...) {
		var means, evidences float64
		for seed := range uint64(seeds) {
			r := mustRun(t, smooth{s.flat}, Options{Method: method, ESS: 200}, seed)
			miss := (stat.Mean(mat.Col(nil, 0, r.Draws), nil) - s.mean[0]) / s.sd[0]
			means += miss * miss * r.Diagnostics[0].ESS
			if r.Evidence != nil {
				miss = (r.Evidence.Value - s.logEvidence) / r.Evidence.Error
				evidences += miss * miss
			}
		}
		// A grid's points are stratified, which the ESS gives it no credit for.
		if rms := math.Sqrt(means / seeds); rms > 1.6 || rms < 0.45 && method != "grid" {
			t.Errorf("%s: means scatter by %.2f of what the ESS implies", method, rms)
		}
		if rms := math.Sqrt(evidences / seeds); evidences > 0 && (rms > 1.6 || rms < 0.45) {
			t.Errorf("%s: evidences scatter by %.2f of their stated errors", method, rms)
		}
	}
}

func TestALikelihoodThatIsZeroOnMostOfThePrior(t *testing.T) {
	s := shape{flat: cube(1, 0, 1, func(_, x []float64) float64 {
		if x[0] > 0.05 {
			return math.NaN()
		}
		return 0
	}), mean: []float64{0.025}, sd: []float64{0.05 / math.Sqrt(12)}, logEvidence: math.Log(0.05)}
	for _, method := range global {
		if err := s.compare(mustRun(t, s.flat, Options{Method: method}, 1)); err != nil {
			t.Errorf("%s: %v", method, err)
		}
	}
}

func TestUnsuitableMethodsAreRefused(t *testing.T) {
	for _, c := range []struct {
		method string
		target Target
		early  bool // before any evaluation, as a fault in the input
	}{
		{"grid", correlated(6).flat, true}, {"rejection", correlated(9).flat, true}, {"importance", correlated(13).flat, true},
		{"abc", boundary().flat, true}, {"rejection", needle(2).flat, false}, {"grid", banana(2, 1e-5).flat, false},
	} {
		_, err := Run(t.Context(), c.target, Options{Method: c.method, Budget: 500_000}, 1, Hooks{})
		if fault.IsInput(err) != c.early || errors.Is(err, errUnsuitable) == c.early {
			t.Errorf("%s: got %v, want a refusal (early: %v)", c.method, err, c.early)
		}
	}
}

// noisy simulates x plus a unit normal error, for a measured value of 1.
type noisy struct{ flat }

func (noisy) Distance(dst []float64, x *mat.Dense, seeds []uint64) error {
	for i, seed := range seeds {
		dst[i] = math.Abs(x.At(i, 0) + rand.New(rand.NewPCG(seed, 0)).NormFloat64() - 1)
	}
	return nil
}

func TestABC(t *testing.T) {
	for _, tolerance := range []float64{0, 1} {
		r := mustRun(t, noisy{cube(1, -20, 20, nil)}, Options{Method: "abc", Tolerance: tolerance}, 1)
		if tolerance > 0 && r.Tolerance != tolerance || tolerance == 0 && r.Tolerance > 0.1 {
			t.Errorf("asked for a tolerance of %g, got %g", tolerance, r.Tolerance)
		}
		// The tolerance ε adds a uniform error, of variance ε²/3.
		want := shape{mean: []float64{1}, sd: []float64{math.Sqrt(1 + r.Tolerance*r.Tolerance/3)}}
		if err := want.compare(r); err != nil {
			t.Error(err)
		}
	}
	r := mustRun(t, noisy{cube(1, -20, 20, nil)}, Options{Method: "abc", Tolerance: 1e-9, Budget: 100_000}, 1)
	if r.Converged || !strings.Contains(r.Stop, "tolerance") {
		t.Errorf("an unreachable tolerance gave: %s", r.Stop)
	}
}

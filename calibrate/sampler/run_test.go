package sampler

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/fault"
)

// versatile offers everything that a method may ask for.
type versatile struct{ approximated }

func (versatile) Distance(dst []float64, x *mat.Dense, seeds []uint64) error {
	return noisy{}.Distance(dst, x, seeds)
}

func everything() versatile { return versatile{approximated{smooth{boundary().flat}, 0.3, 5}} }

// interrupted runs a few rounds at a time, each from the last checkpoint.
func interrupted(t *testing.T, target Target, o Options, rounds int) (result *Result, checkpoint []byte) {
	t.Helper()
	for {
		ctx, cancel := context.WithCancel(t.Context())
		left := rounds
		result, err := Run(ctx, target, o, 1, Hooks{
			Resume: checkpoint,
			Save:   func(state []byte) error { checkpoint = state; return nil },
			Progress: func(Progress) {
				if left--; left == 0 {
					cancel()
				}
			},
		})
		cancel()
		if err == nil {
			return result, checkpoint
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}

func TestResumedOnOneCoreEqualsUnbroken(t *testing.T) {
	for _, method := range Methods() {
		o := Options{Method: method, ESS: 3000}
		if method == "abc" {
			o.Tolerance = 0.3
		}
		unbroken := mustRun(t, everything(), o, 1)
		cores := runtime.GOMAXPROCS(1)
		resumed, checkpoint := interrupted(t, everything(), o, 1)
		runtime.GOMAXPROCS(cores)
		if checkpoint == nil || !reflect.DeepEqual(resumed, unbroken) {
			t.Errorf("%s: the resumed run differs", method)
		}
	}
}

func TestResumingKeepsGaussianisedCoordinates(t *testing.T) {
	s := skewed(9)
	target, state := approximated{smooth{s.flat}, 0.3, 2}, &mcmc{config: autoConfig}
	r := expect.Must(newRun(target, Options{}, 1))
	unbroken, err := r.loop(t.Context(), func() algorithm { return state }, Hooks{})
	if err != nil || state.Marginals == nil {
		t.Fatalf("marginals %v, error %v", state.Marginals, err)
	}
	if err := s.compare(unbroken); err != nil {
		t.Error(err)
	}
	if resumed, _ := interrupted(t, target, Options{}, 1); !reflect.DeepEqual(resumed, unbroken) {
		t.Error("the resumed run differs")
	}
}

func TestAForeignOrDamagedCheckpointIsIgnored(t *testing.T) {
	_, checkpoint := interrupted(t, everything(), Options{}, 20)
	damaged := append([]byte(nil), checkpoint...)
	damaged[len(damaged)/2] ^= 1
	for _, c := range []struct {
		seed   uint64
		resume []byte
	}{{2, checkpoint}, {1, damaged}, {1, checkpoint[:10]}} {
		got, err := Run(t.Context(), everything(), Options{}, c.seed, Hooks{Resume: c.resume})
		if err != nil || !reflect.DeepEqual(got, mustRun(t, everything(), Options{}, c.seed)) {
			t.Errorf("seed %d with %d bytes: the result changed (error %v)", c.seed, len(c.resume), err)
		}
	}
}

func TestAFailedSaveIsReported(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	full := errors.New("disk full")
	if _, err := Run(ctx, everything(), Options{}, 1, Hooks{Save: func([]byte) error { return full }}); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestASpentBudgetReturnsWhatThereIs(t *testing.T) {
	for _, method := range Methods() {
		for _, budget := range []int64{1, 8000, 60_000} {
			r, err := Run(t.Context(), everything(), Options{Method: method, ESS: maxESS, Budget: budget}, 1, Hooks{})
			if err != nil {
				if !errors.Is(err, errUnsuitable) || budget > 1 {
					t.Errorf("%s with %d: %v", method, budget, err)
				}
				continue
			}
			if _, err := json.Marshal(r); err != nil || r.Converged || !strings.Contains(r.Stop, "budget") || r.Evaluations.cost() > budget+40_000 {
				t.Errorf("%s with %d: %q after %+v (error %v)", method, budget, r.Stop, r.Evaluations, err)
			}
		}
	}
}

// Numbers near 1e16 lie 2 apart, and those near 1e20 lie 16,384 apart.
func TestDrawsLostInRoundingHaveNotConverged(t *testing.T) {
	for _, centre := range []float64{1e20, 1e16} {
		target := cube(1, centre*(1-1e-14), centre*(1+1e-14), func(_, x []float64) float64 { return -(x[0] - centre) * (x[0] - centre) / 2 })
		for _, method := range withLikelihood {
			r, err := Run(t.Context(), target, Options{Method: method, Budget: 300_000}, 1, Hooks{})
			if err == nil && (r.Converged || r.Evidence != nil) {
				t.Errorf("%s near %g converged or gave an evidence", method, centre)
			} else if method == "auto" && (err != nil || !strings.Contains(r.Stop, "rounding error") || math.IsNaN(r.Diagnostics[0].Rhat) != (centre == 1e20)) {
				t.Errorf("near %g: %+v, error %v", centre, r, err)
			}
		}
	}
}

func TestThinningBoundsMemory(t *testing.T) {
	r := mustRun(t, correlated(12).flat, Options{Method: "metropolis", ESS: 3000}, 1)
	if r.Thin < 2 || len(r.LogPrior) > (Options{ESS: 3000}).maxDraws() || !r.Converged {
		t.Errorf("%d draws thinned by %d: %s", len(r.LogPrior), r.Thin, r.Stop)
	}
}

// failing is a target whose likelihood fails after some batches.
type failing struct {
	noisy
	left *atomic.Int64
}

var errBroken = errors.New("the simulator broke")

func (f failing) LogLikelihood(dst []float64, x *mat.Dense) error {
	if f.left.Add(-1) < 0 {
		return errBroken
	}
	return f.flat.LogLikelihood(dst, x)
}

func (f failing) Distance(dst []float64, x *mat.Dense, _ []uint64) error {
	return f.LogLikelihood(dst, x)
}

func TestTheTargetsErrorEndsTheRun(t *testing.T) {
	for _, method := range Methods() {
		for _, batches := range []int64{0, 3, 7, 30, 200} {
			target := failing{noisy{boundary().flat}, new(atomic.Int64)}
			target.left.Store(batches)
			_, err := Run(t.Context(), target, Options{Method: method}, 1, Hooks{})
			if target.left.Load() < 0 && !errors.Is(err, errBroken) {
				t.Errorf("%s after %d batches: got %v", method, batches, err)
			}
		}
	}
}

func TestNoSupportIsAnError(t *testing.T) {
	nowhere := cube(1, 0, 1, func(_, _ []float64) float64 { return math.NaN() })
	forbidden := boundary().flat
	forbidden.allowed = func([]float64) bool { return false }
	for _, target := range []flat{nowhere, forbidden} {
		for _, method := range []string{"auto", "nested", "laplace", "rejection"} {
			if _, err := Run(t.Context(), target, Options{Method: method}, 1, Hooks{}); !errors.Is(err, errNoSupport) {
				t.Errorf("%s: got %v", method, err)
			}
		}
	}
}

func TestBadOptionsNameTheirKey(t *testing.T) {
	for _, c := range []struct {
		Options
		dimension int
		want      string
	}{
		{Options{Method: "nut"}, 1, "Did you mean nuts?"},
		{Options{ESS: -1}, 1, "sampler.ess"},
		{Options{ESS: maxESS + 1}, 1, "sampler.ess"},
		{Options{Populations: 2}, 1, "sampler.populations"},
		{Options{Budget: -1}, 1, "sampler.budget"},
		{Options{Method: "abc", Tolerance: math.NaN()}, 1, "sampler.tolerance"},
		{Options{Tolerance: 1}, 1, "only the method abc"},
		{Options{}, 0, "0 parameters"},
		{Options{}, MaxDimension + 1, "parameters"},
		{Options{Method: "grid"}, 17, "cannot handle 17 parameters"},
	} {
		if err := c.Check(c.dimension); !fault.IsInput(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.Options, err, c.want)
		}
	}
}

// BenchmarkAuto has a nearly free target, so it times the sampler's own work.
func BenchmarkAuto(b *testing.B) {
	var points int64
	for b.Loop() {
		r, err := Run(b.Context(), emulated(), Options{ESS: 20000}, 1, Hooks{})
		if err != nil {
			b.Fatal(err)
		}
		points += r.Evaluations.Exact + r.Evaluations.Gradient + r.Evaluations.Approximate
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(points), "ns/point")
}

package closure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// direct measures x itself with an error of 0.02. The model fails above 0.9.
func direct() *calibrate.Posterior {
	prior := expect.Must(calibrate.NewPrior([]calibrate.Parameter{calibrate.Uniform("x", 0, 1)}, calibrate.Joint{}))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: []string{"y"}, Values: []float64{0.5}, Sigma: []float64{0.02}}, calibrate.ErrorModel{}))
	model := calibrate.Function([]string{"x"}, func(y, theta []float64) {
		if y[0] = theta[0]; theta[0] > 0.9 {
			y[0] = math.NaN()
		}
	})
	return expect.Must(calibrate.NewPosterior(prior, expect.Must(calibrate.Direct(model, data))))
}

func Example() {
	posterior := direct()
	trials, err := Run(context.Background(), posterior, posterior.Sample(100, 1), nil, Options{Seed: 1})
	if err != nil {
		panic(err)
	}
	fmt.Println(Judge(Suite{Trials: trials}).Verdict)
	// Output: pass
}

func TestAHeldOutRunsNoiseMustBeDeclared(t *testing.T) {
	const n, noise = 60, 0.05
	random, truths := rng.New(1, "runs"), mat.NewDense(n, 1, nil)
	var declared, hidden []calibrate.Outcome
	for i := range n {
		truths.Set(i, 0, 0.9*random.Float64())
		y := []float64{truths.At(i, 0) + noise*random.NormFloat64()}
		declared, hidden = append(declared, calibrate.Outcome{Values: y, Errors: []float64{noise}}), append(hidden, calibrate.Outcome{Values: y})
	}
	for want, outcomes := range map[calibrate.Level][]calibrate.Outcome{calibrate.Pass: declared, calibrate.Fail: hidden} {
		if r := Judge(Suite{Trials: expect.Must(Run(t.Context(), direct(), truths, outcomes, Options{}))}); r.Verdict != want {
			t.Errorf("the verdict is %s, want %s: %+v", r.Verdict, want, r.Suites[0].Scores)
		}
	}
}

// normal makes the ranks of 100 trials of 17 parameters, the first of which errs by the given shift and scatter.
func normal(seed uint64, shift, scatter float64) Suite {
	random, ranks := rng.New(seed, "ranks"), mat.NewDense(100, 17, nil)
	ranks.Apply(func(_, j int, _ float64) float64 {
		if j > 0 {
			return random.Float64()
		}
		return distuv.UnitNormal.CDF(scatter*random.NormFloat64() - shift)
	}, ranks)
	return Suite{Trials: &Trials{Parameters: make([]string, 17), Ranks: ranks}}
}

func TestFalseAlarmsAreRareAndMistakesAreSeen(t *testing.T) {
	const seeds = 500
	for _, c := range []struct {
		name           string
		shift, scatter float64
		least, most    float64
	}{
		{"correct", 0, 1, 0, 0.015},
		{"too wide", 0, 0.5, 0, 0.015},
		{"too narrow", 0, 1.7, 0.95, 1},
		{"shifted", 0.8, 1, 0.95, 1},
	} {
		alarms := 0.0
		for seed := range uint64(seeds) {
			if Judge(normal(seed, c.shift, c.scatter)).Verdict != calibrate.Pass {
				alarms++
			}
		}
		if share := alarms / seeds; share < c.least || share > c.most {
			t.Errorf("%s: %.3f of the tests raise an alarm, want %g to %g", c.name, share, c.least, c.most)
		}
	}
	uneven := normal(1, 0, 3)
	if uneven.Uneven = []string{"x"}; Judge(uneven).Verdict != calibrate.Warn {
		t.Error("truths unlike the prior must warn instead of failing")
	}
	if Judge(Suite{Trials: &Trials{}}).Verdict != calibrate.Warn {
		t.Error("no trials must not pass")
	}
}

func TestDesignPriorFollowsThePoints(t *testing.T) {
	points := design.RandomLatinHypercube(100, 3, rng.New(1, "points"))
	for i := range 100 {
		row := points.RawRowView(i)
		row[1], row[2] = 0.25+row[1]/2, row[2]*row[2]*row[2]
	}
	parameters := []calibrate.Parameter{calibrate.Uniform("whole", 0, 1), {Name: "constant", Fixed: new(1.0)}, calibrate.Uniform("middle", 0, 1), calibrate.Uniform("crowded", 0, 1)}
	parameters[0].Fixed = new(0.3)
	flat, uneven := designPrior(parameters, points)
	if flat[0].Fixed != nil || !slices.Equal(flat[0].Range, []float64{0, 1}) || flat[1].Fixed == nil {
		t.Errorf("only a parameter that the design varies is set free: %+v", flat)
	}
	if r := flat[2].Range; math.Abs(r[0]-0.25) > 0.01 || math.Abs(r[1]-0.75) > 0.01 || !slices.Equal(uneven, []string{"crowded"}) {
		t.Errorf("the range is %v and the uneven are %v", r, uneven)
	}
}

func TestResumedTrialsGiveTheSameBits(t *testing.T) {
	const n = 12
	p, truths := direct(), mat.NewDense(n, 1, floats.Span(make([]float64, n), 0.98, 0.1)) // the model fails at the first
	var kept []Trial
	stop := errors.New("interrupted")
	o := Options{Seed: 1, Finished: func(trial Trial) error {
		if kept = append(kept, trial); len(kept) == 5 {
			return stop
		}
		return nil
	}}
	if _, err := Run(t.Context(), p, truths, nil, o); !errors.Is(err, stop) {
		t.Fatalf("got %v, want the hook's error", err)
	}
	if err := json.Unmarshal(expect.Must(json.Marshal(kept)), &o.Resume); err != nil {
		t.Fatal(err)
	}
	resumed, whole := expect.Must(Run(t.Context(), p, truths, nil, o)), expect.Must(Run(t.Context(), p, truths, nil, Options{Seed: 1}))
	if !reflect.DeepEqual(resumed, whole) || len(kept) != n {
		t.Errorf("%d calibrations for %d truths give %v, want %v", len(kept), n, resumed.Ranks, whole.Ranks)
	}
}

func TestHeldOutKeepsUsableRunsInsideThePrior(t *testing.T) {
	parameters := []calibrate.Parameter{calibrate.Uniform("x", 0, 1)}
	runsAt := func(x ...float64) emulator.Runs {
		y := lists.Map(x, func(x float64) float64 { return math.Sqrt(1 - x) })
		return emulator.Runs{Space: calibrate.Space(parameters), Observables: []string{"y"}, X: mat.NewDense(len(x), 1, x), Y: mat.NewDense(len(x), 1, y)}
	}
	model := expect.Must(emulator.Fit(t.Context(), runsAt(floats.Span(make([]float64, 10), 0, 1)...), emulator.Options{}, nil, nil))
	term := expect.Must(calibrate.Emulated(model, direct().Terms()[0].Data()))
	// The first run fails, the second breaks the constraint, and the last is one too many.
	p := expect.Must(HeldOut(model, term, parameters, []string{"x > 0.2"}, runsAt(2, 0.1, 0.75, 0.36, 0.5), 2, 1))
	if !slices.Equal(p.Truths.RawMatrix().Data, []float64{0.75, 0.36}) || p.Outcomes[0].Values[0] != 0.5 {
		t.Errorf("the truths are %v, with the outcomes %v", p.Truths, p.Outcomes)
	}
}

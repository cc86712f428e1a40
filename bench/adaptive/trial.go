package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/rng"
)

// trial is a problem with one truth, drawn from the prior, and data measured there.
type trial struct {
	problem
	seed  uint64
	truth []float64
	prior *calibrate.Prior
	data  *calibrate.Data
	exact adaptive.Analysis
}

// must ends the benchmark on an error, since its problems are all well posed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newTrial(p problem, seed uint64) *trial {
	var parameters []calibrate.Parameter
	for j := range p.parameters {
		parameters = append(parameters, calibrate.Uniform(fmt.Sprint("u", j), 0, 1))
	}
	t := &trial{problem: p, seed: seed, prior: must(calibrate.NewPrior(parameters, calibrate.Joint{}))}
	t.truth = t.prior.Sample(1, rng.Seed(seed, "truth")).RawRowView(0)
	m := calibrate.Measurements{Values: make([]float64, p.observables), Sigma: slices.Repeat([]float64{p.sigma}, p.observables)}
	for j := range p.observables {
		m.Observables = append(m.Observables, fmt.Sprint("y", j))
	}
	p.observe(m.Values, t.truth, p.sigma, rng.New(seed, "data"))
	t.data = must(calibrate.NewData(m, calibrate.ErrorModel{}))
	model := calibrate.Function(calibrate.Space(parameters).Names(), func(y, u []float64) { p.observe(y, u, 0, nil) })
	t.exact = t.sample(must(calibrate.Direct(model, t.data)))
	return t
}

func (t *trial) sample(term *calibrate.Term) adaptive.Analysis {
	posterior := must(calibrate.NewPosterior(t.prior, term))
	result := must(posterior.Calibrate(context.Background(), sampler.Options{ESS: 300, Budget: 300_000}, t.seed, sampler.Hooks{}))
	return adaptive.Analysis{Posterior: posterior, Draws: result.Draws}
}

// simulate runs a problem's model at the points, with the noise of the named stream.
func (t *trial) simulate(p problem, x *mat.Dense, stream string) emulator.Runs {
	n, _ := x.Dims()
	runs := emulator.Runs{Space: calibrate.Space(t.prior.Parameters()), Observables: t.data.Observables(), X: x, Y: mat.NewDense(n, t.observables, nil)}
	for i := range n {
		p.observe(runs.Y.RawRowView(i), x.RawRowView(i), t.noise, rng.New(t.seed, stream, i))
	}
	if t.noise > 0 {
		runs.Errors = mat.NewDense(n, t.observables, slices.Repeat([]float64{t.noise}, n*t.observables))
	}
	return runs
}

// emulate runs the simulator at the points x, and the coarse one at its own if
// there are any. It then calibrates on the default emulator.
func (t *trial) emulate(x, coarse *mat.Dense) adaptive.Analysis {
	var (
		relatives     []emulator.Relative
		priced        []adaptive.Relative
		transformable []bool
	)
	if coarse != nil {
		p := t.problem
		p.model = p.coarse
		runs := t.simulate(p, coarse, "coarse run")
		relatives, priced = []emulator.Relative{{Name: "coarse", Runs: runs}}, []adaptive.Relative{{Runs: runs, Cost: coarseCost}}
	}
	for _, value := range t.data.Values() {
		transformable = append(transformable, emulator.Transformable(value, t.sigma))
	}
	model := must(emulator.FitRelated(context.Background(), t.simulate(t.problem, x, "run"), relatives, emulator.Options{}, transformable))
	a := t.sample(must(calibrate.Emulated(model, t.data)))
	a.Model, a.Runs, a.Related = model, x, priced
	return a
}

func (t *trial) oneShot(n int) adaptive.Analysis {
	return t.emulate(design.LatinHypercube(n, t.parameters, rng.New(t.seed, "design")), nil)
}

func (t *trial) adapt() adaptive.Analysis {
	a := t.oneShot(t.waves[0])
	for i, n := range t.waves[1:] {
		var grown mat.Dense
		grown.Stack(a.Runs, must(adaptive.Propose(context.Background(), a, n, rng.Seed(t.seed, "wave", i))))
		a = t.emulate(&grown, nil)
	}
	return a
}

// adaptWithCoarse is adapt with the help of the coarse model.
func (t *trial) adaptWithCoarse() adaptive.Analysis {
	points := []*mat.Dense{
		design.LatinHypercube(firstRuns*t.parameters, t.parameters, rng.New(t.seed, "design")),
		design.LatinHypercube(firstCoarseRuns*t.parameters, t.parameters, rng.New(t.seed, "coarse design")),
	}
	a := t.emulate(points[0], points[1])
	for i, budget := range coarseWaves {
		for level, wave := range must(adaptive.Allocate(context.Background(), a, budget, rng.Seed(t.seed, "wave", i))) {
			if wave != nil {
				var grown mat.Dense
				grown.Stack(points[level], wave)
				points[level] = &grown
			}
		}
		a = t.emulate(points[0], points[1])
	}
	return a
}

// cost counts an analysis's runs, each coarse one at its cost.
func cost(a adaptive.Analysis) int {
	runs := float64(a.Runs.RawMatrix().Rows)
	for _, r := range a.Related {
		runs += r.Cost * float64(r.Runs.X.RawMatrix().Rows)
	}
	return int(math.Ceil(runs))
}

// distance returns the Hellinger distance √(1 − ∫√(pq)) from the exact posterior.
// With r the ratio of the likelihoods, ∫√(pq) = E[√r]/√E[r] over draws of either
// posterior, which has no floor of sampling noise. Draws of one can miss mass of
// the other, so the smaller of the two overlaps counts.
func (t *trial) distance(a adaptive.Analysis) float64 {
	logOverlap := func(from, to adaptive.Analysis) float64 {
		n, _ := from.Draws.Dims()
		own, logRatio := make([]float64, n), make([]float64, n)
		must(0, from.Posterior.LogLikelihood(own, from.Draws)) // on the unit cube, values are working coordinates
		must(0, to.Posterior.LogLikelihood(logRatio, from.Draws))
		floats.Sub(logRatio, own)
		return floats.LogSumExp(floats.ScaleTo(own, 0.5, logRatio)) - (floats.LogSumExp(logRatio)+math.Log(float64(n)))/2
	}
	return math.Sqrt(-math.Expm1(min(logOverlap(t.exact, a), logOverlap(a, t.exact))))
}

// covered counts the parameters whose central 90% interval holds the truth.
func (t *trial) covered(a adaptive.Analysis) (count int) {
	for j, truth := range t.truth {
		if s := calibrate.Describe(mat.Col(nil, j, a.Draws)); s.Q05 <= truth && truth <= s.Q95 {
			count++
		}
	}
	return count
}

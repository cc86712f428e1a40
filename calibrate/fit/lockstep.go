package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/optimise"
	"github.com/emucal/emucal/internal/parallel"
)

// lanes is the number of points that an emulator predicts for the cost of one.
const lanes = 16

// An optimiser makes many fits under one emulator in lock step, so that each
// batch of predictions holds a point from every fit. The zero value finds
// nothing, which leaves every fit to [sampler.Maximise].
type optimiser struct {
	posterior *calibrate.Posterior
	// curvature is the estimate of minus the Hessian with which each fit starts.
	curvature *mat.SymDense
	ask       func(*request)
}

// A request is for the log posterior and its gradient at x.
type request struct {
	posterior   *calibrate.Posterior
	x, gradient []float64
	value       float64
}

func newOptimiser(p *calibrate.Posterior) optimiser {
	const roughSD = 0.1 // of the range
	if prior, likelihood := p.Gradients(); prior == nil || likelihood == nil || !p.Emulated() {
		return optimiser{}
	}
	d := len(p.Parameters())
	curvature := mat.NewSymDense(d, nil)
	for j := range d {
		curvature.SetSym(j, j, 1/(roughSD*roughSD))
	}
	return optimiser{posterior: p, curvature: curvature}
}

// each runs n tasks, which fit the posterior or data simulated from it with the optimiser that they are given.
func (o optimiser) each(ctx context.Context, n int, task func(i int, o optimiser) error) error {
	if o.posterior == nil {
		return parallel.Try(ctx, n, func(i int) error { return task(i, o) })
	}
	return parallel.LockStep(ctx, n, lanes, o.answer, func(i int, ask func(*request)) error {
		return task(i, optimiser{o.posterior, o.curvature, ask})
	})
}

func (o optimiser) answer(requests []*request) {
	n, d := len(requests), len(requests[0].x)
	x := mat.NewDense(n, d, slices.Concat(lists.Map(requests, func(r *request) []float64 { return r.x })...))
	prior, like, priorGrad, likeGrad := make([]float64, n), make([]float64, n), mat.NewDense(n, d, nil), mat.NewDense(n, d, nil)
	priorGradient, _ := o.posterior.Gradients()
	priorGradient(prior, priorGrad, x)
	o.posterior.GradientsOfEach(lists.Map(requests, func(r *request) *calibrate.Posterior { return r.posterior }), like, likeGrad, x)
	for i, r := range requests {
		if r.value = prior[i] + like[i]; !numeric.Finite(r.value) {
			r.value = math.Inf(-1)
		}
		floats.AddTo(r.gradient, priorGrad.RawRowView(i), likeGrad.RawRowView(i))
	}
}

// An ascent is a fit that can be taken up again from where it ended.
type ascent struct {
	x         []float64
	value     float64
	curvature *mat.SymDense
}

// ascend maximises p from a.x, and keeps the coordinates that are held. It reports false, and
// changes nothing, if it does not converge, as it does not against a constraint.
func (o optimiser) ascend(p *calibrate.Posterior, a *ascent, held ...int) bool {
	// The tolerance leaves an error of about 0.003 sd.
	const tolerance, mostSteps = 1e-5, 300
	if o.ask == nil {
		return false
	}
	b := optimise.BoundedBFGS{Tolerance: tolerance, Steps: mostSteps, Evaluate: func(gradient, x []float64) float64 {
		r := request{posterior: p, x: x, gradient: gradient}
		o.ask(&r)
		return r.value
	}}
	b.Low, b.High = p.Bounds()
	for _, j := range held {
		b.Low[j], b.High[j] = a.x[j], a.x[j]
	}
	next := ascent{x: slices.Clone(a.x), curvature: mat.NewSymDense(len(a.x), nil)}
	next.curvature.CopySym(cmp.Or(a.curvature, o.curvature))
	value, converged := b.Maximise(next.x, next.curvature)
	if next.value = value; converged {
		*a = next
	}
	return converged
}

// best returns the highest maximum from the search's starts, or else from the best of many draws from the prior.
func (o optimiser) best(ctx context.Context, p *calibrate.Posterior, search sampler.Search) (*sampler.Optimum, error) {
	const draws = 1024
	if o.posterior == nil {
		return sampler.Maximise(ctx, p, search)
	}
	starts := search.Starts
	if starts == nil {
		starts = p.Working(p.Sample(draws, search.Seed))
	}
	like, _ := p.LogLikelihoodsWithout(nil, starts)
	order := lists.Indices(len(like))
	lists.SortBy(order, func(i int) float64 { return -like[i] })
	ascents := lists.Map(order[:min(lanes, len(order))], func(i int) *ascent { return &ascent{x: starts.RawRowView(i)} })
	converged := make([]bool, len(ascents))
	if err := o.each(ctx, len(ascents), func(i int, o optimiser) error { converged[i] = o.ascend(p, ascents[i]); return nil }); err != nil {
		return nil, err
	}
	if slices.Contains(converged, false) {
		return sampler.Maximise(ctx, p, search)
	}
	lists.SortBy(ascents, func(a *ascent) float64 { return -a.value })
	return sampler.OptimumAt(p, ascents[0].x)
}

// near returns the optimiser for fits that start at x. Its curvature comes from differences
// of the gradient there, with eigenvalues made positive and no flatter than the range is wide.
func (o optimiser) near(x []float64) optimiser {
	const step, leastCurvature = 1e-6, 1
	if o.posterior == nil {
		return o
	}
	d := len(x)
	requests := lists.Map(lists.Indices(d+1), func(int) *request {
		return &request{posterior: o.posterior, x: slices.Clone(x), gradient: make([]float64, d)}
	})
	for j := range d {
		requests[j].x[j] += math.Copysign(step, 0.5-x[j])
	}
	o.answer(requests)
	second := func(i, j int) float64 {
		return (requests[d].gradient[j] - requests[i].gradient[j]) / (requests[i].x[i] - x[i])
	}
	hessian := mat.NewSymDense(d, nil)
	for i := range d {
		for j := range i + 1 {
			hessian.SetSym(i, j, (second(i, j)+second(j, i))/2)
		}
	}
	var eigen mat.EigenSym
	if !numeric.Finite(mat.Sum(hessian)) || !eigen.Factorize(hessian, true) {
		return o
	}
	var root mat.Dense
	eigen.VectorsTo(&root)
	values := eigen.Values(nil)
	root.Apply(func(_, k int, v float64) float64 { return v * math.Sqrt(max(math.Abs(values[k]), leastCurvature)) }, &root)
	o.curvature = new(mat.SymDense)
	o.curvature.SymOuterK(1, &root)
	return o
}

package calibrate

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// ErrNoPrediction says that data cannot be simulated at a point, since the model fails there.
var ErrNoPrediction = errors.New("the model gives no numbers at this point")

// Outcome is a run of the simulator, in the order of [Data.Observables].
type Outcome struct {
	Values []float64
	// Errors is the run's own noise, where an emulator does not already hold it. It may be nil.
	Errors []float64
	// View, if set, takes the place of the term's emulator for these data. It has the same rows,
	// at the setting of the controls at which the run was made.
	View emulator.Emulator
}

// Simulated returns the posterior of data that are drawn for every term, when the parameters
// and nuisances have the values in point. Any outcomes take the place of the first terms'
// predictions, and their noise joins the data's errors.
func (p *Posterior) Simulated(point []float64, seed uint64, outcomes ...Outcome) (*Posterior, error) {
	terms := p.Terms()
	for t := range terms {
		var o Outcome
		if t < len(outcomes) {
			o = outcomes[t]
		}
		d, err := p.simulate(t, point, o.Values, seed)
		if err != nil {
			return nil, err
		}
		if o.Errors != nil {
			noise := lists.Pick(o.Errors, inverse(d.place))
			d.errors = d.errors.Plus(covariance.Matrix{Diagonal: floats.MulTo(noise, noise, noise)})
		}
		term := *terms[t]
		if term.data = d; o.View != nil {
			term.forward, term.view, term.columns = forward.Emulated(o.View), o.View, inverse(d.place)
		}
		if terms[t], err = term.WithValues(d.Values()); err != nil {
			return nil, err
		}
	}
	return NewPosterior(p.Prior, terms...)
}

// simulate draws data for one term. It applies the measurements' errors, the discrepancy
// and the normalisations to outputs, the simulator's values of [Data.Observables]. If
// that is nil, it takes the model's prediction plus a draw of the emulator's error.
func (p *Posterior) simulate(term int, point, outputs []float64, seed uint64) (*Data, error) {
	b, random := p.terms[term], rng.New(seed, "simulate", term)
	if len(point) != len(p.free) || outputs != nil && len(outputs) != len(b.columns) {
		return nil, fmt.Errorf("calibrate: a simulation needs %d parameter values and %d outputs", len(p.free), len(b.columns))
	}
	x := p.Working(mat.NewDense(1, len(point), point))
	var y, sizes []float64
	var failure error
	err := b.each(x, forward.Request{Variance: true, Seeds: seedsFor(x, seed)}, func(w *workspace, _, _ int) {
		if y = lists.Pick(outputs, inverse(b.data.place)); y == nil {
			y, failure = b.forward.Draw(&w.Point, random)
		}
		y, sizes = b.data.normalised(y, w.Factors), slices.Clone(w.Sizes)
	})
	d := *b.data
	d.values, d.parts = y, nil // the errors stay those of the real data
	switch {
	case err != nil || failure != nil:
		return nil, errors.Join(err, failure)
	case !numeric.Finite(floats.Sum(y)), d.counts && b.negative(y):
		return nil, ErrNoPrediction
	case !d.counts:
		d.errors = b.errorsFor(y)
		return &d, d.covariance(sizes).AddNoise(y, random)
	}
	for i, lambda := range y {
		y[i] = likelihood.DrawCount(max(lambda, 0), random)
	}
	return &d, nil
}

// negative reports whether an expected count is negative. If no run was, it is only the emulator's error.
func (t *Term) negative(y []float64) bool {
	return slices.ContainsFunc(lists.Indices(len(y)), func(i int) bool { return y[i] < 0 && t.forward.Traits().Low[i] < 0 })
}

// errorsFor returns the measurements' covariance for data near y. It is that of
// the real data, but for transformed observables so small that a measurement
// would no longer have allowed the transform. Those keep their relative error.
func (t *Term) errorsFor(y []float64) covariance.Matrix {
	scale := slices.Repeat([]float64{1}, len(y))
	for i, sigma := range t.data.sigma() {
		ratio := y[i] / t.data.values[i]
		if t.forward.Traits().Transforms[i] != emulator.Identity && !emulator.Transformable(y[i], sigma) && ratio > 0 {
			scale[i] = min(1, ratio)
		}
	}
	if floats.Min(scale) == 1 {
		return t.data.errors
	}
	return t.data.errors.Scaled(scale)
}

package calibrate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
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
}

// Simulated returns the posterior of data that [Posterior.Simulate] draws for every
// term. Any outcomes are the first terms' outputs, and their noise joins the data's errors.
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
			d.errors = d.errors.plus(covariance{diagonal: floats.MulTo(noise, noise, noise)})
		}
		term := *terms[t]
		term.data = d
		if terms[t], err = term.WithValues(d.Values()); err != nil {
			return nil, err
		}
	}
	return NewPosterior(p.Prior, terms...)
}

// Simulate draws data for one term, counted as in [Posterior.Terms], when the
// parameters and nuisances have the values in point. The result suits
// [Term.WithValues].
//
// The measurements' errors, the discrepancy and the normalisations are applied
// to outputs, the simulator's values of [Data.Observables]. When that is nil,
// they are applied to the model's prediction plus a draw of the emulator's error.
func (p *Posterior) Simulate(term int, point, outputs []float64, seed uint64) ([]float64, error) {
	d, err := p.simulate(term, point, outputs, seed)
	if err != nil {
		return nil, err
	}
	return d.Values(), nil
}

func (p *Posterior) simulate(term int, point, outputs []float64, seed uint64) (*Data, error) {
	b, random := p.terms[term], rng.New(seed, "simulate", term)
	if len(point) != len(p.free) || outputs != nil && len(outputs) != len(b.columns) {
		return nil, fmt.Errorf("calibrate: a simulation needs %d parameter values and %d outputs", len(p.free), len(b.columns))
	}
	x := p.Working(mat.NewDense(1, len(point), point))
	var y, sizes []float64
	var failure error
	err := b.each(x, need{variance: true, seeds: seedsFor(x, seed)}, func(w *workspace, _, _ int) {
		switch {
		case outputs != nil:
			y = lists.Pick(outputs, inverse(b.data.place))
		case b.emulator == nil:
			y = lists.Pick(w.mean, b.columns)
		default:
			latent := b.latent()
			y = latent.predict(make([]float64, len(b.columns)), w.jittered(random))
			failure = latent.dropped.addNoise(y, random)
			for i, j := range b.columns {
				y[i] = b.emulator.Basis().Transforms[j].Invert(y[i])
			}
		}
		for i := range y {
			y[i] *= b.data.scaling.of(i, w.factors)
		}
		sizes = slices.Clone(w.sizes)
	})
	d := *b.data
	d.values = y
	switch {
	case err != nil || failure != nil:
		return nil, errors.Join(err, failure)
	case !numeric.Finite(floats.Sum(y)), d.counts && b.emulator == nil && floats.Min(y) < 0:
		return nil, ErrNoPrediction
	case !d.counts:
		d.errors = b.errorsFor(y)
		return &d, d.covariance(sizes).addNoise(y, random)
	}
	for i, lambda := range y {
		y[i] = distuv.Poisson{Lambda: max(lambda, 0), Src: random}.Rand()
	}
	return &d, nil
}

// errorsFor returns the measurements' covariance for data near y. It is that of
// the real data, but for transformed observables so small that a measurement
// would no longer have allowed the transform. Those keep their relative error.
func (b *binding) errorsFor(y []float64) covariance {
	c := b.data.errors
	if b.emulator == nil {
		return c
	}
	scale := slices.Repeat([]float64{1}, len(y))
	for i, sigma := range b.data.sigma() {
		ratio := y[i] / b.data.values[i]
		if b.emulator.Basis().Transforms[b.columns[i]] != emulator.Identity && !emulator.Transformable(y[i], sigma) && ratio > 0 {
			scale[i] = min(1, ratio)
		}
	}
	times := func(v []float64) []float64 { return floats.MulTo(make([]float64, len(v)), v, scale) }
	scaled := covariance{diagonal: times(times(c.diagonal))}
	for _, f := range c.lowRank {
		scaled.lowRank = append(scaled.lowRank, times(f))
	}
	for _, p := range c.patches {
		var m mat.Dense
		m.Apply(func(a, b int, v float64) float64 { return v * scale[p.rows[a]] * scale[p.rows[b]] }, p.matrix)
		scaled.patches = append(scaled.patches, patch{p.rows, &m})
	}
	return scaled
}

// addNoise adds to y a normal vector with this covariance.
func (c covariance) addNoise(y []float64, random *rand.Rand) error {
	blocks, err := c.blocks()
	if err != nil {
		return err
	}
	deviates, inBlock := make([]float64, len(y)), make([]bool, len(y))
	for i := range deviates {
		deviates[i] = random.NormFloat64()
	}
	for _, b := range blocks {
		if bad := linalg.FactorLower(b.matrix); bad >= 0 {
			return singularError(b.rows[bad])
		}
		part := lists.Pick(deviates, b.rows)
		for a, i := range b.rows {
			y[i], inBlock[i] = y[i]+linalg.Dot(part[:a+1], b.matrix.RawRowView(a)), true
		}
	}
	for i, variance := range c.diagonal {
		if !inBlock[i] {
			y[i] += sqrt0(variance) * deviates[i]
		}
	}
	for _, f := range c.lowRank {
		floats.AddScaled(y, random.NormFloat64(), f)
	}
	return nil
}

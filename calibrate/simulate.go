package calibrate

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/rng"
)

// Simulate draws data for one term, counted as in [Posterior.Terms], when the
// parameters and nuisances have the values in point. The result suits
// [Term.WithValues].
//
// The measurements' errors, the discrepancy and the normalisations are applied
// to outputs, the simulator's values of [Data.Observables]. When that is nil,
// they are applied to the model's prediction plus a draw of the emulator's error.
func (p *Posterior) Simulate(term int, point, outputs []float64, seed uint64) ([]float64, error) {
	b, random := p.terms[term], rng.New(seed, "simulate", term)
	if len(point) != len(p.free) || outputs != nil && len(outputs) != len(b.columns) {
		return nil, fmt.Errorf("calibrate: a simulation needs %d parameter values and %d outputs", len(p.free), len(b.columns))
	}
	x := p.Working(mat.NewDense(1, len(point), point))
	var y []float64
	var errs covariance
	var failure error
	err := b.each(x, need{variance: true, seeds: seedsFor(x, seed)}, func(w *workspace, _, _ int) {
		switch {
		case outputs != nil:
			y = append(y, outputs...)
		case b.emulator == nil:
			y = pick(w.mean, b.columns)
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
		errs = b.data.covariance(w.sizes)
	})
	switch {
	case err != nil || failure != nil:
		return nil, errors.Join(err, failure)
	case !finite(floats.Sum(y)):
		return nil, errors.New("the model gives no numbers at that point")
	case !b.data.counts:
		return y, errs.addNoise(y, random)
	}
	for i, lambda := range y {
		y[i] = distuv.Poisson{Lambda: max(lambda, 0), Src: random}.Rand()
	}
	return y, nil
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
		if bad := cholesky(b.matrix); bad >= 0 {
			return singularError(b.rows[bad])
		}
		part := pick(deviates, b.rows)
		for a, i := range b.rows {
			y[i], inBlock[i] = y[i]+dot(part[:a+1], b.matrix.RawRowView(a)), true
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

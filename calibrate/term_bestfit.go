package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// The search for a rough best fit is a differential evolution. It needs no
// gradient, and only has to find the size of each prediction.
const (
	searchRounds, searchPoints, searchParents = 16, 128, 24
	// searchStep scales the difference of two parents that is added to a third.
	searchStep = 0.7
	// searchTolerance is the relative miss that counts like one standard deviation.
	searchTolerance = 0.1
)

// refinements is how often errors are scaled to the best fit under the previous ones.
const refinements = 2

// refer makes the errors that are fractions, of the measurements or of a discrepancy,
// into fractions of the model's best-fit prediction. [errorPart] gives the reason.
func (b *boundTerm) refer(prior *Prior) (err error) {
	if b.best, err = b.roughFit(prior); b.best == nil {
		return err // if there is none, the sampler will say that the model fails everywhere
	}
	// A rough fit will do for a discrepancy. But a normalisation may be far larger than
	// the other errors, and a mistake in its shape would then show as a misfit.
	for n := 0; ; n++ {
		data, term := *b.given.data, *b.given
		err := b.each(mat.NewDense(1, len(b.best), b.best), forward.Request{Seeds: []uint64{0}}, func(w *workspace, _, _ int) {
			data.discrepancy.reference = b.inverse(w)
		})
		if err != nil {
			return err
		}
		if term.data = &data; data.parts != nil {
			data.errors = data.parts.at(data.discrepancy.reference)
		}
		if b.Term, err = term.prepared(); err != nil || n == refinements || data.parts == nil || b.forward.Traits().Stochastic {
			return err
		}
		if b.density, err = b.forward.Likelihood(data.covariance(data.discrepancy.typical())); err != nil {
			return err
		}
		search := sampler.Search{Prior: true, Starts: mat.NewDense(1, len(b.best), b.best), NoCovariance: true}
		optimum, err := sampler.Maximise(context.Background(), &Posterior{Prior: prior, terms: []*boundTerm{b}}, search)
		if err != nil {
			return err
		}
		b.best = optimum.X
	}
}

// inverse returns the prediction at a point, through the inverse transforms themselves.
func (t *Term) inverse(w *workspace) []float64 {
	y := t.forward.Transformed(w.Mean)
	for i, g := range t.forward.Traits().Transforms {
		y[i] = g.Invert(y[i])
	}
	return t.data.normalised(y, w.Factors)
}

// roughFit returns a working point whose predictions lie near the data, or nil if the model gives none.
func (b *boundTerm) roughFit(prior *Prior) ([]float64, error) {
	type member struct {
		x    []float64
		loss float64
	}
	var points []float64
	prior.draw(0, searchPoints, math.MaxInt, func(x []float64) { points = append(points, x...) })
	d, random, width := b.data, rng.New(0, "reference"), len(prior.free)
	variances, scratch := d.noisyErrors().Variances(), make([]float64, width+len(prior.fixed))
	low, high := prior.Bounds()
	var best []member
	for round := 0; round < searchRounds && points != nil; round++ {
		x := mat.NewDense(len(points)/width, width, points)
		err := b.each(x, forward.Request{Sketch: true, Seeds: seedsFor(x, uint64(round))}, func(w *workspace, row, _ int) {
			c, prediction := member{x: x.RawRowView(row)}, b.inverse(w)
			for i, y := range d.values { // Cauchy's loss, so that no single bin decides
				miss, allowed := y-prediction[i], searchTolerance*y
				c.loss += math.Log1p(miss * miss / (variances[i] + allowed*allowed))
			}
			if numeric.Finite(c.loss) {
				best = append(best, c)
			}
		})
		if err != nil {
			return nil, err
		}
		if len(best) == 0 {
			return nil, nil
		}
		slices.SortStableFunc(best, func(a, b member) int { return cmp.Compare(a.loss, b.loss) })
		best, points = best[:min(len(best), searchParents)], nil
		for range searchPoints {
			parent := func() []float64 { return best[random.IntN(len(best))].x }
			trial := slices.Clone(parent())
			linalg.AddScaled(trial, searchStep, parent())
			linalg.AddScaled(trial, -searchStep, parent())
			for j, u := range trial {
				if u < low[j] || u > high[j] { // reflected at the edges
					trial[j] = low[j] + math.Abs(math.Remainder(u-low[j], 2))
				}
			}
			if prior.admits(trial, scratch) {
				points = append(points, trial...)
			}
		}
	}
	return best[0].x, nil
}

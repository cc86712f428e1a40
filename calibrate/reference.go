package calibrate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/forward"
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

// referenced returns the term whose relative discrepancy is a fraction of the
// model's best-fit prediction.
//
// A fraction of the measured values would give the bins that fell low the most
// weight. Worse, a correlated error in proportion to the data can explain their
// whole shape, and then pulls the fit towards zero (Peelle's puzzle).
func (b *boundTerm) referenced(prior *Prior) (*Term, error) {
	type member struct {
		x, prediction []float64
		loss          float64
	}
	var points []float64
	prior.draw(0, searchPoints, math.MaxInt, func(x []float64) { points = append(points, x...) })
	d, random, width := b.data, rng.New(0, "reference"), len(prior.free)
	variances, scratch := d.errors.Variances(), make([]float64, width+len(prior.fixed))
	low, high := prior.Bounds()
	var best []member
	for round := 0; round < searchRounds && points != nil; round++ {
		x := mat.NewDense(len(points)/width, width, points)
		err := b.each(x, forward.Request{Sketch: true, Seeds: seedsFor(x, uint64(round))}, func(w *workspace, row, _ int) {
			c := member{x: x.RawRowView(row), prediction: d.normalised(b.forward.Mean(w.Mean), w.Factors)}
			for i, y := range d.values { // Cauchy's loss, so that no single bin decides
				miss, allowed := y-c.prediction[i], searchTolerance*y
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
			return b.Term, nil // the sampler will say that the model fails everywhere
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
	data, term := *d, *b.Term
	data.discrepancy.reference, term.data = best[0].prediction, &data
	return term.prepared()
}

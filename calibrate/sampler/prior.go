package sampler

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// maxMisses is how many draws in a row may be rejected before a prior, or the
// likelihood under it, is taken to be zero everywhere.
const maxMisses = 1 << 18

var errNoSupport = errors.New("found no point where both the prior and the likelihood are positive: check the ranges and constraints, and that the model gives finite values")

// fromUnit sets the points' positions from coordinate j of point i in the unit cube.
func (w *worker) fromUnit(points []*point, coordinate func(i, j int) float64) {
	unit, x := mat.NewDense(len(points), w.dim, nil), mat.NewDense(len(points), w.dim, nil)
	unit.Apply(func(i, j int, _ float64) float64 { return coordinate(i, j) }, unit)
	w.target.FromUnit(x, unit)
	for i, p := range points {
		p.setX(w.box, x.RawRowView(i))
	}
}

// tryPrior draws the points from the prior without its constraints, and returns how many obey them.
func (w *worker) tryPrior(points []*point) int {
	w.fromUnit(points, func(_, _ int) float64 { return w.rand.Float64() })
	w.evaluatePrior(points)
	return len(w.batch)
}

// drawPrior sets the points' positions to draws from the prior, constraints included, and returns them.
func (w *worker) drawPrior(points []*point) []*point {
	pending := slices.Clone(points)
	for misses := 0; len(pending) > 0 && w.err == nil; {
		if misses += len(pending); w.tryPrior(pending) > 0 {
			misses = 0
		} else if misses > maxMisses {
			w.err = errNoSupport
		}
		pending = slices.DeleteFunc(pending, func(p *point) bool { return p.Prior > logZero })
	}
	return points
}

// samplePrior returns n evaluated draws from the prior, as scratch points.
func (w *worker) samplePrior(n int) []*point {
	points := w.drawPrior(w.scratch(0, n))
	w.evaluate(points)
	return points
}

// populate returns n draws from the prior at which the likelihood is positive,
// and the logarithm of the share of the prior where it is.
func (w *worker) populate(n int) (points []*point, logShare float64) {
	tried := 0
	for ; len(points) < n && tried <= maxMisses && w.err == nil; tried += n {
		for _, p := range w.samplePrior(n) {
			if p.Like > logZero {
				points = append(points, p.clone())
			}
		}
	}
	found := len(points)
	if found == 0 {
		w.err = cmp.Or(w.err, errNoSupport)
		return nil, logZero
	}
	for i := 0; len(points) < n; i++ {
		points = append(points, points[i].clone())
	}
	return points[:n], math.Log(float64(found) / float64(tried))
}

// populate starts every population from the prior. It reports false if a worker failed.
func (r *run) populate(n int) (populations [][]*point, logShares []float64, ok bool) {
	populations, logShares = make([][]*point, r.Populations), make([]float64, r.Populations)
	r.each(func(i int, w *worker) { populations[i], logShares[i] = w.populate(n) })
	return populations, logShares, r.failure(nil) == nil
}

// explorePrior is populate, but doubles the draws while the likelihood looks
// constant. A narrow peak on a plateau can be found only by a draw that hits it.
func (r *run) explorePrior(n int) (populations [][]*point, logShares []float64, ok bool) {
	const (
		maxDraws = 1 << 16
		flat     = 1e-3 // interquartile range of the log likelihoods on a plateau
		peak     = 2    // height above the upper quartile that counts as a peak
	)
	before := r.cost()
	populations, logShares, ok = r.populate(n)
	for ok && 2*(r.cost()-before) <= maxDraws && 4*r.cost() < r.Budget {
		like := lists.Map(slices.Concat(populations...), (*point).like)
		slices.Sort(like)
		if upper := like[3*len(like)/4]; upper-like[len(like)/4] > flat || like[len(like)-1] > upper+peak {
			break
		}
		more, moreShares, _ := r.populate(len(populations[0]))
		for i := range populations {
			populations[i], logShares[i] = append(populations[i], more[i]...), numeric.LogAdd(logShares[i], moreShares[i])-math.Ln2
		}
		ok = r.failure(nil) == nil
	}
	return populations, logShares, ok
}

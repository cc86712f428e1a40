package sampler

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// uniform returns n random points of the unit cube.
func (w *worker) uniform(n int) *mat.Dense {
	values := make([]float64, n*w.dim)
	for i := range values {
		values[i] = w.rand.Float64()
	}
	return mat.NewDense(n, w.dim, values)
}

// fromUnit sets the points' positions from the rows of unit.
func (w *worker) fromUnit(points []*point, unit *mat.Dense) {
	x := mat.NewDense(len(points), w.dim, nil)
	w.target.FromUnit(x, unit)
	for i, p := range points {
		w.locate(p, x.RawRowView(i))
	}
}

// maxMisses is how many draws in a row may be rejected before a prior, or the
// likelihood under it, is taken to be zero everywhere.
const maxMisses = 1 << 18

var errNoSupport = errors.New("found no point where both the prior and the likelihood are positive: check the ranges and constraints, and that the model gives finite values")

// drawPrior sets the points' positions to draws from the prior, constraints included.
func (w *worker) drawPrior(points []*point) {
	pending := slices.Clone(points)
	for misses := 0; len(pending) > 0 && w.err == nil; {
		w.fromUnit(pending, w.uniform(len(pending)))
		if misses += len(pending); w.screen(pending) {
			misses = 0
		} else if misses > maxMisses {
			w.err = errNoSupport
		}
		pending = slices.DeleteFunc(pending, func(p *point) bool { return p.Prior > impossible })
	}
}

// populate returns n draws from the prior at which the likelihood is positive,
// and the logarithm of the share of the prior where it is.
func (w *worker) populate(n int) (points []*point, logShare float64) {
	tried, found := 0, 0
	for found < n && w.err == nil {
		batch := w.spare(0, n)
		w.drawPrior(batch)
		w.evaluate(batch)
		for _, p := range batch {
			if p.Like > impossible {
				points = append(points, p.clone())
			}
		}
		tried, found = tried+n, len(points)
		if tried > maxMisses {
			break
		}
	}
	if found == 0 {
		if w.err == nil {
			w.err = errNoSupport
		}
		return nil, impossible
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

// scout is populate, but draws many times more while the likelihood seems to be
// one plateau. Nothing leads to a narrow peak on a plateau, so only a hit finds it.
func (r *run) scout(n int) (populations [][]*point, logShares []float64, ok bool) {
	const (
		mostDraws = 1 << 16
		level     = 1e-3 // spread of the middle half of the log likelihoods
		peak      = 2    // height above them that is a find
	)
	before := r.cost()
	populations, logShares, ok = r.populate(n)
	for ok && 2*(r.cost()-before) <= mostDraws && 4*r.cost() < r.Budget {
		var like []float64
		for _, p := range slices.Concat(populations...) {
			like = append(like, p.Like)
		}
		slices.Sort(like)
		if upper := like[3*len(like)/4]; upper-like[len(like)/4] > level || like[len(like)-1] > upper+peak {
			break
		}
		more, moreShares, _ := r.populate(len(populations[0]))
		for i := range populations {
			populations[i], logShares[i] = append(populations[i], more[i]...), logAdd(logShares[i], moreShares[i])-math.Ln2
		}
		ok = r.failure(nil) == nil
	}
	return populations, logShares, ok
}

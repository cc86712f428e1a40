package sampler

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// maxMismatch is the sd of the tempered log likelihood less its stand-in at
// which 2Φ(−sd/√2) = 30% of proposals survive the exact test, however small the
// steps. Beyond it exact gradients are the better buy.
const maxMismatch = 1.5

// A correction maps a stand-in's value to what the exact one tends to be there.
// A stand-in with frozen variances falls too fast where the true ones grow, and a
// walker that gets there would stick, since every proposal undervalues its place.
type correction struct {
	Mean, SD float64 // of the stand-in's values
	Curve    warp    // of the standardised value
}

func (c correction) apply(standIn Gradient) Gradient {
	if c.Curve.Middle == 0 {
		return standIn
	}
	return func(dst []float64, grad, x *mat.Dense) {
		standIn(dst, grad, x)
		for i, value := range dst {
			corrected, slope, _ := c.Curve.at((value - c.Mean) / c.SD)
			dst[i] = c.Mean + corrected
			floats.Scale(slope/c.SD, grad.RawRowView(i))
		}
	}
}

// offersStandIn asks for one at the prior's median.
func (p *problem) offersStandIn() bool {
	t, ok := p.target.(Approximable)
	if !ok {
		return false
	}
	median := mat.NewDense(1, p.dim, nil)
	t.FromUnit(median, mat.NewDense(1, p.dim, slices.Repeat([]float64{0.5}, p.dim)))
	return t.Approximate(median) != nil
}

// approximate asks for a stand-in near equally weighted points, and fits and
// tries it on them.
func (k *kernel) approximate(r *run, points []*point) {
	const mostTried = 128 * lanes
	mostNear := 4*lanes + 10*r.dim
	if !r.emulated {
		return
	}
	var near, tried trace
	near.add(spread(points, mostNear))
	k.Near, k.Correction, k.standIn = near.X, correction{}, nil
	if k.prepare(r); k.standIn == nil {
		k.Near = nil
		return
	}
	tried.add(spread(points, mostTried))
	n := len(tried.Like)
	values := make([]float64, n)
	k.standIn(values, mat.NewDense(n, r.dim, nil), mat.NewDense(n, r.dim, tried.X))
	r.Progress.Evaluations.Approximate += int64(n)

	c := &k.Correction
	c.Mean, c.SD = stat.MeanStdDev(values, nil)
	for i := range values {
		values[i], tried.Like[i] = (values[i]-c.Mean)/c.SD, tried.Like[i]-c.Mean
	}
	if c.SD > 0 {
		c.Curve = fitCurve(values, tried.Like)
		c.Curve.Right = min(c.Curve.Right, c.Curve.Middle) // few points lie there, and steeper is stiffer
	}
	for i, u := range values {
		if c.Curve.Middle == 0 {
			u *= c.SD
		}
		corrected, _, _ := c.Curve.at(u)
		values[i] = k.Level.Beta * (tried.Like[i] - corrected)
	}
	k.standIn, k.Misled = c.apply(k.standIn), !(stat.StdDev(values, nil) <= maxMismatch)
}

// prepare makes the stand-in, which a checkpoint cannot hold, from its points.
func (k *kernel) prepare(r *run) {
	if k.standIn == nil && k.Near != nil {
		near := mat.NewDense(len(k.Near)/r.dim, r.dim, slices.Clone(k.Near))
		k.standIn = k.Correction.apply(r.target.(Approximable).Approximate(near))
	}
}

// spread returns at most n of the points, evenly spaced among them.
func spread(points []*point, n int) []*point {
	picked := make([]*point, min(n, len(points)))
	for i := range picked {
		picked[i] = points[i*len(points)/len(picked)]
	}
	return picked
}

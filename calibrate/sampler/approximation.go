package sampler

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler/internal/transform"
	"github.com/emucal/emucal/internal/lists"
)

// An approximation is a cheap log likelihood for trajectories to follow.
type approximation struct {
	// Near holds the points that it was made for, and is nil when there is none.
	Near []float64
	// Correction maps its value, standardised by Mean and SD, to the typical exact
	// value. With frozen variances it falls too fast where the true ones grow, and
	// an uncorrected walker would stick there.
	Mean, SD   float64
	Correction transform.Piecewise
	// Poor says that it is too far from the exact likelihood to be used.
	Poor bool

	likelihood Gradient // corrected
}

func (a approximation) corrected(raw Gradient) Gradient {
	if a.Correction.Middle == 0 {
		return raw
	}
	return func(dst []float64, grad, x *mat.Dense) {
		raw(dst, grad, x)
		for i, value := range dst {
			corrected, slope, _ := a.Correction.At((value - a.Mean) / a.SD)
			dst[i] = a.Mean + corrected
			floats.Scale(slope/a.SD, grad.RawRowView(i))
		}
	}
}

// hasApproximation asks the target for one at the prior's median.
func (p *problem) hasApproximation() bool {
	t, ok := p.target.(Approximable)
	if !ok {
		return false
	}
	median := mat.NewDense(1, p.dim, nil)
	t.FromUnit(median, mat.NewDense(1, p.dim, slices.Repeat([]float64{0.5}, p.dim)))
	return t.Approximate(median) != nil
}

// fitApproximation asks for an approximation near equally weighted points, and
// corrects and tests it on them.
func (k *kernel) fitApproximation(r *run, points []*point) {
	// When the error of the tempered log likelihood has this sd, 2Φ(−sd/√2) = 30% of
	// proposals pass the exact test, however small the steps. Beyond it exact gradients do better.
	const maxError = 1.5
	if !r.approximable {
		return
	}
	a := &k.Approximation
	*a = approximation{Near: trace{}.with(evenlySpaced(points, 4*lanes+10*r.dim)).X, Poor: a.Poor}
	if k.restoreApproximation(r); a.likelihood == nil {
		a.Near = nil
		return
	}
	points = evenlySpaced(points, 128*lanes)
	values, exact := make([]float64, len(points)), lists.Map(points, (*point).like)
	a.likelihood(values, mat.NewDense(len(points), r.dim, nil), positions(points))
	r.Progress.Evaluations.Approximate += int64(len(points))

	a.Mean, a.SD = stat.MeanStdDev(values, nil)
	for i := range values {
		values[i], exact[i] = (values[i]-a.Mean)/a.SD, exact[i]-a.Mean
	}
	if a.SD > 0 {
		a.Correction = transform.FitPiecewise(values, exact)
		a.Correction.Right = min(a.Correction.Right, a.Correction.Middle) // few points lie there, and a steep slope needs short steps
	}
	for i, u := range values {
		if a.Correction.Middle == 0 {
			u *= a.SD
		}
		corrected, _, _ := a.Correction.At(u)
		values[i] = k.Level.Beta * (exact[i] - corrected)
	}
	a.likelihood, a.Poor = a.corrected(a.likelihood), !(stat.StdDev(values, nil) <= maxError)
}

// restoreApproximation makes the function from its points, since a checkpoint cannot hold it.
func (k *kernel) restoreApproximation(r *run) {
	if a := &k.Approximation; a.likelihood == nil && a.Near != nil {
		a.likelihood = a.corrected(r.target.(Approximable).Approximate(mat.NewDense(len(a.Near)/r.dim, r.dim, slices.Clone(a.Near))))
	}
}

// evenlySpaced returns at most n of the points.
func evenlySpaced(points []*point, n int) []*point {
	picked := make([]*point, min(n, len(points)))
	for i := range picked {
		picked[i] = points[i*len(points)/len(picked)]
	}
	return picked
}

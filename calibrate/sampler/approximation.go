package sampler

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler/internal/transform"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// maxApproximationError is the sd of a tempered log likelihood's error at which 2Φ(−sd/√2) = 30% of
// proposals pass the exact test, however small the steps. Beyond it exact gradients do better.
const maxApproximationError = 1.5

// An approximation is an [Approximation] with what is needed to make it again.
type approximation struct {
	// Near holds the points that it was made for, and is nil when there is none.
	Near        []float64
	Rough       bool
	Error, Cost float64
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
			floats.Scale(slope/a.SD, linalg.Row(grad, i))
		}
	}
}

// approximateNear asks the target for an approximation near equally weighted points.
func (k *kernel) approximateNear(r *run, points []*point, rough bool) {
	const manyPoints = 768 // with which the target may fit more closely
	count := 4*lanes + 10*r.dim
	if k.longRun(r) {
		count = max(count, manyPoints)
	}
	k.Approximation = approximation{Near: trace{}.with(evenlySpaced(points, count)).X, Rough: rough, Poor: k.Approximation.Poor}
	k.restoreApproximation(r)
}

// fitApproximation also corrects and tests it on the points, which hold their exact likelihoods.
func (k *kernel) fitApproximation(r *run, points []*point) {
	if !r.approximable {
		return
	}
	k.approximateNear(r, points, false)
	a := &k.Approximation
	points = evenlySpaced(points, 128*lanes)
	values, exact := make([]float64, len(points)), lists.Map(points, (*point).like)
	a.likelihood(values, nil, positions(points))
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
	a.likelihood, a.Poor = a.corrected(a.likelihood), !(stat.StdDev(values, nil) <= maxApproximationError)
}

// restoreApproximation makes the function from its points, since a checkpoint cannot hold it.
func (k *kernel) restoreApproximation(r *run) {
	if a := &k.Approximation; a.likelihood == nil && a.Near != nil {
		made := r.target.(Approximable).Approximate(mat.NewDense(len(a.Near)/r.dim, r.dim, slices.Clone(a.Near)), a.Rough)
		a.likelihood, a.Error, a.Cost = a.corrected(made.Likelihood), made.Error, made.Cost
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

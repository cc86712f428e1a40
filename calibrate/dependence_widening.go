package calibrate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

const (
	// wideningDraws is the number of draws at which the widening is computed.
	wideningDraws = 15
	// differenceStep is that of the predictions' derivatives, as a share of the way to the posterior's mean.
	differenceStep = 1e-3
)

// widening returns the factor by which the emulators' errors widen each parameter's
// posterior, given working points from it, and the measurements that are [check.Unexplained].
//
// Near a point, the posterior's covariance is the inverse of P + Σ JᵀC⁻¹J. There P is the
// prior's precision, and each term has the predictions' derivatives J and the covariance C.
// The factor is the ratio of the sds with and without the emulator's part of C, in the
// median over some points.
func (p *Posterior) widening(x *mat.Dense, seed uint64) (factors []float64, unexplained []string, err error) {
	prior, at := p.Working(p.Sample(mostPredictions, seed)), numeric.Thin(x, wideningDraws)
	var priorCovariance mat.SymDense
	stat.CovarianceMatrix(&priorCovariance, prior, nil)
	precision := inverseOf(&priorCovariance)
	if precision == nil {
		return slices.Repeat([]float64{math.NaN()}, len(p.free)), nil, nil
	}
	sums := make([]information, linalg.Rows(at))
	for i := range sums {
		sums[i] = information{mat.DenseCopyOf(precision), mat.DenseCopyOf(precision)}
	}
	for _, b := range p.terms {
		predicted, err := b.predictions(at, seed)
		if err != nil || len(predicted.mean) == 0 {
			return nil, nil, cmp.Or(err, ErrNoPrediction)
		}
		c := b.compare(predicted, false)
		if err := b.inform(sums, c, at, linalg.ColumnMeans(x)); err != nil {
			return nil, nil, err
		}
		unexplained = append(unexplained, b.unexplained(c, numeric.Thin(prior, varianceProbes))...)
	}
	return medianRatios(sums, len(p.free)), unexplained, nil
}

// information is the Fisher information at one point, with and without the emulators' errors.
type information struct{ with, without *mat.Dense }

// inform adds the term's JᵀC⁻¹J to the information at each of the points.
func (b *boundTerm) inform(sums []information, c *comparison, at *mat.Dense, centre []float64) error {
	with, errWith := c.total.Whitener()
	without, err := c.exact.Whitener()
	if err = cmp.Or(errWith, err); err != nil {
		return err
	}
	add := func(sum *mat.Dense, w *covariance.Whitener, derivatives *mat.Dense) {
		white := mat.DenseCopyOf(derivatives)
		w.ApplyRows(white)
		sum.Add(sum, linalg.Mul(white, white.T()))
	}
	for i, sum := range sums {
		derivatives, err := b.derivatives(at.RawRowView(i), centre)
		if err != nil {
			return err
		}
		add(sum.with, with, derivatives)
		add(sum.without, without, derivatives)
	}
	return nil
}

// medianRatios returns, for each of d parameters, the median of its sd with the errors over that without.
func medianRatios(sums []information, d int) []float64 {
	ratios := make([][]float64, d)
	for _, sum := range sums {
		with, without := inverseOf(mat.NewSymDense(d, sum.with.RawMatrix().Data)), inverseOf(mat.NewSymDense(d, sum.without.RawMatrix().Data))
		for j := 0; j < d && with != nil && without != nil; j++ {
			ratios[j] = append(ratios[j], math.Sqrt(with.At(j, j)/without.At(j, j)))
		}
	}
	if ratios[0] == nil {
		return slices.Repeat([]float64{math.NaN()}, d)
	}
	return lists.Map(ratios, numeric.Median)
}

// unexplained names the measurements that are [check.Unexplained], given working points from the prior.
func (b *boundTerm) unexplained(c *comparison, prior *mat.Dense) (names []string) {
	if !b.forward.Traits().Uncertain {
		return nil
	}
	var means [][]float64
	_ = b.each(prior, forward.Request{}, func(w *workspace, _, _ int) { means = append(means, b.forward.Mean(w.Mean)) }) // only a simulator can fail
	y := linalg.Stack(means)
	for i, name := range b.data.observables {
		if check.Unexplained(c.data[i], c.emulator[i], stat.Variance(mat.Col(nil, i, y), nil)) {
			names = append(names, name)
		}
	}
	return names
}

// derivatives returns those of the predictions at the working point u, with a row for each
// coordinate. The differences are taken towards the centre, so they stay inside the bounds.
func (b *boundTerm) derivatives(u, centre []float64) (*mat.Dense, error) {
	d := len(u)
	points := linalg.Stack(slices.Repeat([][]float64{u}, d+1))
	for j := range d {
		points.Set(j, j, u[j]+differenceStep*(centre[j]-u[j]))
	}
	y := make([][]float64, d+1)
	err := b.each(points, forward.Request{Seeds: make([]uint64, d+1)}, func(w *workspace, i, _ int) {
		y[i] = b.data.normalised(b.forward.Mean(w.Mean), w.Factors)
	})
	if err != nil {
		return nil, err
	}
	for j, row := range y[:d] {
		floats.Sub(row, y[d])
		if floats.Scale(1/(points.At(j, j)-u[j]), row); numeric.NotFinite(floats.Sum(row)) {
			clear(row)
		}
	}
	return linalg.Stack(y[:d]), nil
}

// inverseOf returns the inverse of a positive definite matrix, or nil. It raises the
// diagonal by more than its rounding, so that a very long, thin ridge has an inverse too.
func inverseOf(a *mat.SymDense) *mat.SymDense {
	const rounding = 1e-13
	for j := range a.SymmetricDim() {
		a.SetSym(j, j, a.At(j, j)*(1+rounding))
	}
	var (
		factor  mat.Cholesky
		inverse mat.SymDense
	)
	if !factor.Factorize(a) {
		return nil
	}
	_ = factor.InverseTo(&inverse) // a large condition number comes from the parameters' scales
	return &inverse
}

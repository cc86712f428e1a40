package predict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// The regression is linear in all the measurements, which is exact for a normal
// distribution, plus piecewise cubic in their leading combinations. What it
// cannot follow stays in the residuals, so a forecast errs on the wide side.
const (
	// A set of linear regressors takes at most one for every drawsPerRegressor draws, and at most
	// mostRegressors. An emulator's errors have fewer directions than that, beside independent ones.
	drawsPerRegressor, mostRegressors = 4, 384
	// mostDirections combinations make a cubic of 35 terms.
	mostDirections, degree = 4, 3
	// A cell holds at least leastCell draws, and drawsPerTerm for each term of the cubic.
	// The mean of the cells' sds is then within 0.5% of unbiased.
	leastCell, drawsPerTerm = 100, 10
	// The two parts are fitted in turn this often. They are nearly orthogonal or else redundant.
	backfittingRounds = 3
	powerIterations   = 12
	// dependent is the share of a regressor's length below which what is new in it is rounding.
	dependent = 1e-10
)

// span is an orthonormal basis of some regressors, the constant among them. It is never modified.
type span struct {
	vectors [][]float64
	// leverage is the diagonal of the projection onto them.
	leverage []float64
}

func newSpan(n int) *span {
	return (&span{leverage: make([]float64, n)}).with([][]float64{slices.Repeat([]float64{1}, n)})
}

// with adds regressors by the Gram–Schmidt process, made twice against rounding.
func (s *span) with(regressors [][]float64) *span {
	wider := &span{slices.Clip(s.vectors), slices.Clone(s.leverage)}
	for _, x := range regressors {
		if v := wider.remove(wider.remove(normalised(slices.Clone(x)))); floats.Norm(v, 2) > dependent {
			wider.vectors = append(wider.vectors, normalised(v))
			for i := range v {
				wider.leverage[i] += v[i] * v[i]
			}
		}
	}
	return wider
}

// remove replaces y by its residuals, and returns it.
func (s *span) remove(y []float64) []float64 {
	for _, v := range s.vectors {
		floats.AddScaled(y, -floats.Dot(v, y), v)
	}
	return y
}

// localFit is a polynomial in each of some cells of the draws.
type localFit struct {
	cells [][]int
	spans []*span
}

func newLocalFit(coordinates [][]float64, n int) localFit {
	terms := len(monomials(lists.Map(coordinates, func([]float64) []float64 { return nil }), 0))
	if n < drawsPerTerm*terms {
		return newLocalFit(coordinates[:len(coordinates)-1], n)
	}
	f := localFit{cells: numeric.Cells(coordinates, n, max(leastCell, drawsPerTerm*terms))}
	for _, cell := range f.cells {
		own := lists.Map(coordinates, func(x []float64) []float64 { return normalised(centred(lists.Pick(x, cell))) })
		f.spans = append(f.spans, newSpan(len(cell)).with(monomials(own, len(cell))))
	}
	return f
}

// monomials returns every product of up to degree coordinates, each of n values.
func monomials(coordinates [][]float64, n int) (terms [][]float64) {
	var extend func(product []float64, from, factors int)
	extend = func(product []float64, from, factors int) {
		terms = append(terms, product)
		for c := from; c < len(coordinates) && factors < degree; c++ {
			extend(floats.MulTo(make([]float64, n), product, coordinates[c]), c, factors+1)
		}
	}
	extend(slices.Repeat([]float64{1}, n), 0, 0)
	return terms
}

// residualSD regresses q on both parts, and averages the residuals' sd over the cells.
// A squared residual counts as r²/(1 − leverage), which makes up for the fitted terms.
func residualSD(q, weights []float64, linear *span, local localFit) float64 {
	residuals := slices.Clone(q)
	for range backfittingRounds {
		linear.remove(residuals)
		for c, cell := range local.cells {
			own := local.spans[c].remove(lists.Pick(residuals, cell))
			for a, i := range cell {
				residuals[i] = own[a]
			}
		}
	}
	var sum float64
	for c, cell := range local.cells {
		var squares, weight float64
		for a, i := range cell {
			if free := (1 - linear.leverage[i]) * (1 - local.spans[c].leverage[a]); free > dependent {
				squares, weight = squares+weights[i]*residuals[i]*residuals[i]/free, weight+weights[i]
			}
		}
		sum += math.Sqrt(squares * weight)
	}
	return sum / floats.Sum(weights)
}

// leadingDirections returns the measured values along the principal components of the signal,
// made uncorrelated. It takes those in which the signal exceeds the noise, whose variance is 1.
func leadingDirections(signal, measured [][]float64, most int) [][]float64 {
	if len(signal) == 0 {
		return nil
	}
	n := len(signal[0])
	combine := func(columns [][]float64, weights []float64) []float64 {
		sum := make([]float64, n)
		for j, column := range columns {
			floats.AddScaled(sum, weights[j], column)
		}
		return sum
	}
	found, directions := newSpan(n), newSpan(n)
	for range min(most, mostDirections, len(signal)) {
		left := lists.Map(signal, func(column []float64) []float64 { return found.remove(slices.Clone(column)) })
		scores := left[floats.MaxIdx(lists.Map(left, func(column []float64) float64 { return floats.Norm(column, 2) }))]
		var loadings []float64
		for range powerIterations {
			loadings = normalised(lists.Map(left, func(column []float64) float64 { return floats.Dot(column, scores) }))
			scores = combine(left, loadings)
		}
		if floats.Dot(scores, scores) <= float64(n) {
			break
		}
		found, directions = found.with([][]float64{scores}), directions.with([][]float64{combine(measured, loadings)})
	}
	return directions.vectors[1:]
}

// sketched returns the regressors or, if there are too many, their inner products with
// some of the draws. Those span the directions in which the regressors vary most.
func sketched(regressors [][]float64) [][]float64 {
	if len(regressors) == 0 {
		return nil
	}
	most := min(mostRegressors, len(regressors[0])/drawsPerRegressor)
	if len(regressors) <= most {
		return regressors
	}
	all := linalg.Stack(regressors)
	products := linalg.Mul(numeric.SpacedRows(mat.DenseCopyOf(all.T()), most), all)
	return linalg.RowViews(products)
}

// centred and normalised work in place. A vector of zeros stays as it is.
func centred(x []float64) []float64 {
	floats.AddConst(-floats.Sum(x)/float64(len(x)), x)
	return x
}

func normalised(x []float64) []float64 {
	if norm := floats.Norm(x, 2); norm > 0 {
		floats.Scale(1/norm, x)
	}
	return x
}

package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

const (
	// A cell needs cellDeviations, which measure an sd to 10%, or a third as many if it only needs them for correlations.
	cellDeviations = 50
	// cellContrast is the logarithm of the ratio of two neighbouring cells' weights at the centre of one.
	cellContrast = 3
)

// scatterField is the covariance of one run about the mean, as a function of the point u:
//
//	S(u) = a(u) Σₖ wₖ(u) Sₖ,   wₖ ∝ exp(−|u − centreₖ|²/2h²),   Σₖ wₖ = 1.
//
// The size a is the exponential of a Gaussian process. Each cell of a k-d tree over the runs has
// a shape Sₖ of its own, since the directions of the scatter move with a curve's features.
type scatterField struct {
	size      gp.Set
	cells     []scatterCell
	precision float64 // 1/h²
}

// scatterCell has the variances of its shape, and deviations that give its correlations. Both are in units of the size.
type scatterCell struct {
	centre, variances []float64
	deviations        *mat.Dense
}

// field returns the estimate with at most so many cells.
func (s *scatter) field(mostCells int) (*scatterField, error) {
	size, err := s.size()
	if err != nil {
		return nil, err
	}
	n, d := s.points.Dims()
	logSizes, owned := mat.NewDense(n, 1, nil), make([][]int, n)
	size.Predict(Moments{Mean: logSizes}, s.points)
	for row, i := range s.owners.RawRowView(0) {
		owned[int(i)] = append(owned[int(i)], row)
	}
	needed := cellDeviations * n / linalg.Rows(s.deviations)
	if s.nuggets != nil && !mat.Equal(s.variances, squared(s.deviations)) { // the variances are declared
		needed /= 3
	}
	f := &scatterField{size: size}
	coordinates := lists.Generate(d, func(a int) []float64 { return mat.Col(nil, a, s.points) })
	lists.SortBy(coordinates, func(x []float64) float64 { return -s.changeAlong(x, logSizes) })
	for _, members := range numeric.Cells(coordinates, n, max(needed, n/mostCells)) {
		cell := scatterCell{centre: linalg.ColumnMeans(linalg.PickRows(s.points, members)), variances: make([]float64, s.variances.RawMatrix().Cols)}
		var rows [][]float64
		for _, i := range members {
			a := math.Exp(logSizes.At(i, 0))
			floats.AddScaled(cell.variances, float64(len(owned[i]))/a, s.variances.RawRowView(i))
			for _, row := range owned[i] {
				rows = append(rows, floats.ScaleTo(make([]float64, len(cell.variances)), 1/math.Sqrt(a), s.deviations.RawRowView(row)))
			}
		}
		floats.Scale(1/float64(len(rows)), cell.variances)
		cell.deviations = linalg.Stack(rows)
		f.cells = append(f.cells, cell)
	}
	if len(f.cells) > 1 { // the first two are the halves of the last split
		f.precision = 2 * cellContrast * inverseOrZero(math.Pow(floats.Distance(f.cells[0].centre, f.cells[1].centre, 2), 2))
	}
	return f, nil
}

// changeAlong measures how much the shape of the variances differs between the halves of a coordinate.
func (s *scatter) changeAlong(x []float64, logSizes *mat.Dense) (change float64) {
	median, m := numeric.Median(slices.Clone(x)), s.variances.RawMatrix().Cols
	sum, difference := make([]float64, m), make([]float64, m)
	for i, u := range x {
		weight := math.Exp(-logSizes.At(i, 0))
		floats.AddScaled(sum, weight, s.variances.RawRowView(i))
		floats.AddScaled(difference, math.Copysign(weight, u-median), s.variances.RawRowView(i))
	}
	for j, v := range difference {
		change += math.Pow(v*inverseOrZero(sum[j]), 2)
	}
	return change
}

// weights returns a(u)·wₖ(u), with a row for each point. If asked, it also returns
// the gradients of their logarithms, with that of cell k along input a in column k·d + a.
func (f *scatterField) weights(unit *mat.Dense, gradients bool) (weights, slopes *mat.Dense) {
	n, d := unit.Dims()
	size := Moments{Mean: mat.NewDense(n, 1, nil)}
	if weights = mat.NewDense(n, len(f.cells), nil); gradients {
		size.MeanGrad, slopes = mat.NewDense(n, d, nil), mat.NewDense(n, len(f.cells)*d, nil)
	}
	f.size.Predict(size, unit)
	for i := range n {
		w := weights.RawRowView(i)
		for k, cell := range f.cells {
			distance := floats.Distance(unit.RawRowView(i), cell.centre, 2)
			w[k] = -f.precision * distance * distance / 2
		}
		norm := floats.LogSumExp(w)
		for k := range w {
			w[k] = math.Exp(w[k] - norm)
		}
		for a := 0; gradients && a < d; a++ {
			centroid := 0.0
			for k, cell := range f.cells {
				centroid += w[k] * cell.centre[a]
			}
			for k, cell := range f.cells {
				slopes.Set(i, k*d+a, size.MeanGrad.At(i, a)+f.precision*(cell.centre[a]-centroid))
			}
		}
		floats.Scale(math.Exp(size.Mean.At(i, 0)), w)
	}
	return weights, slopes
}

// factorScatter returns the covariance of m outputs as at most so many vectors and a diagonal, given
// their variances and ν deviations. It overwrites both.
//
// The sample correlations r are shrunk towards zero by Σ (1/ν) / Σ r², over the pairs (after Schäfer
// and Strimmer 2005), and by at least m/(m + 4ν), so that no direction seems exact for want of runs.
func factorScatter(variances []float64, deviations *mat.Dense, most int) (vectors [][]float64, diagonal []float64) {
	nu, m := deviations.Dims()
	squares, varying := linalg.ColumnMeans(squared(deviations)), 0.0
	for _, square := range squares {
		varying += square * inverseOrZero(square)
	}
	deviations.Apply(func(_, j int, v float64) float64 { return v * math.Sqrt(inverseOrZero(squares[j]*float64(nu))) }, deviations)
	gram := linalg.Mul(deviations, deviations.T())
	if m < nu {
		gram = linalg.Mul(deviations.T(), deviations)
	}
	chance := varying * (varying - 1) / float64(nu)
	shrinkage := max(chance*inverseOrZero(max(chance, mat.Sum(squared(gram))-varying)), varying/(varying+4*float64(nu)))

	sd := lists.Map(variances, math.Sqrt)
	const tolerance = 1e-6
	vectors, _ = linalg.PivotedCholesky(variances, lists.Map(variances, inverseOrZero), func(dst []float64, j int) {
		mat.NewVecDense(m, dst).MulVec(deviations.T(), deviations.ColView(j))
		floats.Scale(1-shrinkage, dst)
		dst[j] = 1
		floats.Mul(dst, sd)
		floats.Scale(sd[j], dst)
	}, most, tolerance)
	return vectors, variances
}

package pca

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// ErrNoVariation reports a table in which no column varies.
var ErrNoVariation = errors.New("pca: no observable varies between the runs")

// Decomposition holds r components, the largest first.
type Decomposition struct {
	Centre, Scale []float64  // m
	SD            []float64  // r, in units of Scale
	Axes          *mat.Dense // r × m, orthonormal rows
	Scores        *mat.Dense // n × r
	// Residual is each observable's variance outside all r components, in its
	// own units. It is zero unless both sides of the table exceed 600.
	Residual []float64
}

// Decompose centres each column of y, divides it by its scale and decomposes
// the result. A nil scale stands for the columns' sample standard deviations.
// A column that is constant, or whose scale is zero, enters no component.
func Decompose(y *mat.Dense, scale []float64) (*Decomposition, error) {
	n, m := y.Dims()
	centre, spread := Moments(y)
	if scale == nil {
		scale = spread
	}
	d := &Decomposition{Centre: centre, Scale: make([]float64, m), Residual: make([]float64, m)}
	weight := make([]float64, m)
	for j := range weight {
		if spread[j] > 0 && scale[j] > 0 {
			d.Scale[j], weight[j] = scale[j], 1/scale[j]
		}
	}
	standard := mat.NewDense(n, m, nil)
	for i := range n {
		floats.Mul(floats.SubTo(standard.RawRowView(i), y.RawRowView(i), centre), weight)
	}
	var err error
	if d.Scores, d.SD, d.Axes, err = svd(standard); err != nil {
		return nil, err
	}
	root := math.Sqrt(float64(n - 1))
	d.Scores.Scale(root, d.Scores)
	floats.Scale(1/root, d.SD)
	if min(n, m) > exactSize {
		vectors := d.Vectors(0, len(d.SD))
		for j := range d.Residual {
			column := vectors.ColView(j)
			d.Residual[j] = max(0, spread[j]*spread[j]-mat.Dot(column, column))
		}
	}
	return d, nil
}

// Moments returns each column's mean and sample standard deviation. A column
// that varies by no more than rounding has a deviation of exactly zero.
func Moments(y *mat.Dense) (mean, sd []float64) {
	const rounding = 1e-14
	n, m := y.Dims()
	mean, sd = make([]float64, m), make([]float64, m)
	column := make([]float64, n)
	for j := range m {
		mean[j], sd[j] = stat.MeanStdDev(mat.Col(column, j, y), nil)
		if floats.Max(column)-floats.Min(column) <= rounding*math.Abs(column[0]) {
			mean[j], sd[j] = column[0], 0
		}
	}
	return mean, sd
}

// Explained returns each component's share of the standardised table's variance.
func (d *Decomposition) Explained() []float64 {
	shares := floats.MulTo(make([]float64, len(d.SD)), d.SD, d.SD)
	total := floats.Sum(shares)
	for j, variance := range d.Residual {
		if variance > 0 {
			total += variance / (d.Scale[j] * d.Scale[j])
		}
	}
	floats.Scale(1/total, shares)
	return shares
}

// Count returns the fewest components that explain the given share of the variance.
func (d *Decomposition) Count(share float64) int {
	for k, explained := range d.Explained() {
		if share -= explained; share <= 0 {
			return k + 1
		}
	}
	return len(d.SD)
}

// Vectors returns components [from, to) as rows in the observables' own units:
// the change for one unit of score. It returns nil for an empty range.
func (d *Decomposition) Vectors(from, to int) *mat.Dense {
	if from == to {
		return nil
	}
	vectors := mat.NewDense(to-from, len(d.Scale), nil)
	for c := from; c < to; c++ {
		row := vectors.RawRowView(c - from)
		floats.Scale(d.SD[c], floats.MulTo(row, d.Axes.RawRowView(c), d.Scale))
	}
	return vectors
}

// Dropped returns F such that FᵀF + diag(Residual) is the covariance of what the
// first kept components leave out. It is nil if all components are kept.
func (d *Decomposition) Dropped(kept int) *mat.Dense { return d.Vectors(kept, len(d.SD)) }

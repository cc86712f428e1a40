package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// Correlated is a multivariate normal prior on the values of some parameters.
// Like any other, it is cut at their ranges.
type Correlated struct {
	Parameters []string    `json:"parameters" yaml:"parameters" jsonschema:"description=The parameters in the order of the mean and the covariance."`
	Mean       []float64   `json:"mean" yaml:"mean" jsonschema:"description=Their means."`
	Covariance [][]float64 `json:"covariance" yaml:"covariance" jsonschema:"description=Their covariance matrix as a list of rows."`
}

type correlatedNormal struct {
	columns []int
	axes    design.Space
	mean    []float64
	lower   *mat.Dense // Cholesky factor of the covariance
	logNorm float64
}

func newCorrelatedNormal(c Correlated, free []Parameter) (*correlatedNormal, error) {
	n := len(c.Parameters)
	ragged := slices.ContainsFunc(c.Covariance, func(row []float64) bool { return len(row) != n })
	if n == 0 || len(c.Mean) != n || len(c.Covariance) != n || ragged || !numeric.Finite(floats.Sum(c.Mean)) {
		return nil, fault.Setting("correlated", "%d parameters need %[1]d means and a %[1]d × %[1]d covariance", n)
	}
	normal := &correlatedNormal{mean: slices.Clone(c.Mean), lower: mat.NewDense(n, n, slices.Concat(c.Covariance...))}
	for _, name := range c.Parameters {
		j := slices.Index(names(free), name)
		switch {
		case j < 0:
			return nil, fault.Setting("correlated.parameters", "%s is not a free parameter", name).
				WithFix("The nearest is %s.", fault.Nearest(name, names(free)))
		case slices.Contains(normal.columns, j):
			return nil, fault.Setting("correlated.parameters", "%s is named twice", name)
		case free[j].Prior != nil:
			return nil, fault.Setting("correlated.parameters", "%s has a prior of its own", name).WithFix("Keep one of the two.")
		}
		normal.columns, normal.axes = append(normal.columns, j), append(normal.axes, free[j].Axis())
	}
	if err := covariance.Check(normal.lower, c.Parameters); err != nil {
		return nil, fault.Setting("correlated.covariance", "%v", err)
	}
	linalg.FactorLower(normal.lower)
	normal.logNorm = -(linalg.LogDet(normal.lower) + float64(n)*math.Log(2*math.Pi)) / 2
	return normal, nil
}

// fromUnit replaces the uniform numbers in this prior's columns of x by a draw,
// which may lie outside the ranges.
func (c *correlatedNormal) fromUnit(x []float64) {
	for _, j := range c.columns {
		x[j] = distuv.UnitNormal.Quantile(x[j])
	}
	for a, j := range slices.Backward(c.columns) {
		value := c.mean[a]
		for b, l := range c.lower.RawRowView(a)[:a+1] {
			value += l * x[c.columns[b]]
		}
		if x[j] = workingAt(c.axes[a], value); !numeric.Finite(x[j]) {
			x[j] = -1 // a negative value on a log scale: outside, as any other
		}
	}
}

// logDensity returns the uncut density at x and stores its gradient in this
// prior's columns of grad, unless that is nil.
func (c *correlatedNormal) logDensity(grad, x, scratch []float64) float64 {
	n := len(c.columns)
	residual, dx := scratch[:n], scratch[n:2*n]
	sum := c.logNorm
	for a, axis := range c.axes {
		value := valueAt(axis, x[c.columns[a]])
		residual[a], dx[a] = value-c.mean[a], jacobian(axis, value)
		sum += math.Log(dx[a])
	}
	linalg.SolveLower(c.lower, residual)
	sum -= floats.Dot(residual, residual) / 2
	if grad != nil {
		linalg.SolveUpper(c.lower, residual)
		for a, axis := range c.axes {
			grad[c.columns[a]] = -residual[a] * dx[a]
			if axis.Log {
				grad[c.columns[a]] += math.Log(axis.High / axis.Low)
			}
		}
	}
	return sum
}

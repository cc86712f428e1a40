package covariance

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// asymmetryLimit is the difference between mirrored correlations that is put
// down to the rounding of a printed table.
const asymmetryLimit = 1e-6

// Check says, by the names of its rows, why a is not a covariance.
func Check(a *mat.Dense, names []string) error {
	for i, name := range names {
		if !(a.At(i, i) > 0 && numeric.Finite(a.At(i, i))) {
			return fmt.Errorf("the variance of %s is %g, and must be above 0", name, a.At(i, i))
		}
		for j, other := range names[:i] {
			scale := math.Sqrt(a.At(i, i)) * math.Sqrt(a.At(j, j))
			if !(math.Abs(a.At(i, j)-a.At(j, i)) <= asymmetryLimit*scale) {
				return fmt.Errorf("the covariance is not symmetric: row %s has %g for %s, and row %[3]s has %g for %[1]s",
					name, a.At(i, j), other, a.At(j, i))
			}
			if r := a.At(i, j) / scale; math.Abs(r) >= 1 {
				return fmt.Errorf("the covariance is not positive definite: %s and %s have a correlation of %.4g", other, name, r)
			}
		}
	}
	l := mat.DenseCopyOf(a)
	bad := linalg.FactorLower(l)
	if bad < 0 {
		return nil
	}
	// The rows at fault are those that weigh most in the regression of the bad
	// row on the ones before it.
	weights := l.RawRowView(bad)[:bad]
	linalg.SolveUpper(l, weights)
	for j := range weights {
		weights[j] = math.Abs(weights[j]) * math.Sqrt(a.At(j, j))
	}
	var partners []string
	heavy := floats.Max(weights) / 4
	for j, name := range names[:bad] {
		if weights[j] >= heavy {
			partners = append(partners, name)
		}
	}
	return fmt.Errorf("the covariance is not positive definite: the row of %s cannot hold together with %s",
		names[bad], fault.List(partners))
}

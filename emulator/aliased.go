package emulator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/support"
)

// aliased is the variance of the simple terms that a design cannot see, such as the
// curvature between two levels. The marginal likelihood takes their absence from the runs
// for absence from the simulator. So each term φ keeps its prior variance s², as far as
// n runs of noise variance τ², over which φ has the mean square λ, leave it:
//
//	Cov(z(x), z(x′)) += φ(x) φ(x′) s² / (1 + s² n λ/τ²).
//
// A design that fills the cube has no such term.
type aliased struct {
	terms     []support.Alias
	variances [][]float64 // of each term's coefficient, in each component
}

// newAliased studies runs at the given points, for components with these noise variances.
func newAliased(unit *mat.Dense, noise []float64) aliased {
	n, d := unit.Dims()
	a := aliased{terms: support.Aliases(unit)}
	for _, term := range a.terms {
		prior := aliasedShare / float64(d*(d-1)/2)
		if cubic := term.Coefficients[3]; len(term.Axes) == 1 {
			prior = aliasedShare / float64(d) * (1 - (1-cubicShare)*cubic*cubic)
		}
		variances := make([]float64, len(noise))
		for c := range noise {
			variances[c] = prior / (1 + prior*float64(n)*term.MeanSquare/noise[c])
		}
		a.variances = append(a.variances, variances)
	}
	return a
}

// add widens the predictions at the points.
func (a aliased) add(dst Moments, unit *mat.Dense) {
	if dst.Variance == nil && dst.VarianceGrad == nil {
		return
	}
	n, d := unit.Dims()
	for k := range a.terms {
		term := &a.terms[k]
		for i := range n {
			value, slopes := term.At(unit.RawRowView(i))
			for c, variance := range a.variances[k] {
				if dst.Variance != nil {
					dst.Variance.RawRowView(i)[c] += variance * value * value
				}
				for j := 0; dst.VarianceGrad != nil && j < len(term.Axes); j++ {
					dst.VarianceGrad.RawRowView(i)[c*d+term.Axes[j]] += 2 * variance * value * slopes[j]
				}
			}
		}
	}
}

// addCovariance widens component c's covariance between the points.
func (a aliased) addCovariance(covariance *mat.Dense, c int, unit *mat.Dense) {
	values := mat.NewVecDense(unit.RawMatrix().Rows, nil)
	for k := range a.terms {
		for i := range values.Len() {
			value, _ := a.terms[k].At(unit.RawRowView(i))
			values.SetVec(i, value)
		}
		covariance.RankOne(covariance, a.variances[k][c], values, values)
	}
}

// Design returns the unit coordinates of all the runs that the model was given, in their
// order, failed ones included. It is nil for a model that the first release stored.
func (m *Model) Design() *mat.Dense { return m.reduction.design }

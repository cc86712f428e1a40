package calibrate

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/numeric"
)

// Leverage says how much the errors of an emulated term's components matter at
// the working points x. It returns the points in that emulator's unit coordinates,
// and −∂² ln L/∂z² for each component z, which is 1/(the variance with which the
// data determine z + the emulator's own).
//
// A density that is blurred by a variance S obeys the heat equation,
// ∂L/∂S = ½ ∂²L/∂z², so its first derivatives give that curvature.
func (p *Posterior) Leverage(term int, x *mat.Dense) (unit, precision *mat.Dense) {
	b := p.terms[term]
	unit, precision = mat.NewDense(rows(x), len(b.inputs), nil), mat.NewDense(rows(x), b.width, nil)
	unit.Apply(func(i, j int, _ float64) float64 {
		in := b.inputs[j]
		return in.offset + in.slope*x.At(i, max(in.column, 0)) // a fixed parameter has no slope
	}, unit)
	_ = b.each(x, need{variance: true, gradient: true}, func(w *workspace, i, _ int) { // an emulator cannot fail
		b.density.logDensity(&w.point, 1)
		for c, slope := range w.dVariance {
			if curvature := w.dMean[c]*w.dMean[c] - 2*slope; numeric.Finite(curvature) {
				precision.Set(i, c, max(0, curvature))
			}
		}
	})
	return unit, precision
}

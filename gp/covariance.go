package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

// Covariance returns the covariance of the process between the rows of x, given
// the runs: Amplitude·(c(x, x′) − cᵀC⁻¹c′). Its diagonal plus Noise is the
// variance that [Set.Predict] gives.
func (g *GP) Covariance(x *mat.Dense) *mat.Dense {
	n, _ := x.Dims()
	w := new(workspace[float64])
	w.prepare(g.scaled)
	var solved, linear [][]float64 // U⁻ᵀc and √trend·(1, x̃), by panel
	for first := 0; first < n; first += lanes {
		w.setPoints(x, first)
		g.form.Correlate(&w.pairs, w.value, w.slope)
		g.addTrend(w.value, w, x, first)
		solved = append(solved, slices.Clone(w.value))
		if g.hyper.Trend > 0 {
			linear = append(linear, floats.ScaleTo(make([]float64, len(w.linear)), 1/math.Sqrt(g.trend()), w.linear))
		}
	}
	for group := range slices.Chunk(solved, linalg.Group) {
		g.factor.Forward(0, group...)
	}

	points := newScaled[float64](x, g.scaled.centre, false)
	points.setRuns(x, g.hyper.Lengths)
	w.prepare(points)
	covariance := mat.NewDense(n, n, nil)
	for p := range solved {
		count := w.setPoints(x, p*lanes)
		g.form.Correlate(&w.pairs, w.value, w.slope)
		for q := range p + 1 {
			block := w.value[q*simd.Block:][:simd.Block]
			simd.Product(simd.Subtract, block, simd.Transposed(solved[q]), solved[p])
			if linear != nil {
				simd.Product(simd.Add, block, simd.Transposed(linear[q]), linear[p])
			}
		}
		for i := range p*lanes + count {
			for j, c := range w.value[i*lanes:][:count] {
				covariance.Set(i, p*lanes+j, g.hyper.Amplitude*c)
				covariance.Set(p*lanes+j, i, g.hyper.Amplitude*c)
			}
		}
	}
	return covariance
}

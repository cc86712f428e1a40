package transform

import (
	"math"

	"github.com/emucal/emucal/internal/numeric"
)

// Up to tableEnd, the normal's tail is its Taylor polynomial about the nearest of evenly spaced
// nodes. That is exact to rounding, and several times as fast as erfc and exp.
const tableEnd, nodesPerUnit, taylorTerms = 5, 32, 9

var taylor = func() (table [tableEnd*nodesPerUnit + 1][taylorTerms]float64) {
	for i := range table {
		z := float64(i) / nodesPerUnit
		tail, density := tailByErfc(z)
		// The tail's derivative n + 1 is −(−1)ⁿ Heₙ(z) φ(z), with He the Hermite polynomials.
		table[i][0] = tail
		hermite, before, factor := 1.0, 0.0, -density
		for n := range taylorTerms - 1 {
			factor /= float64(n + 1)
			table[i][n+1] = factor * hermite
			hermite, before, factor = z*hermite-float64(n)*before, hermite, -factor
		}
	}
	return table
}()

func tailByErfc(z float64) (tail, density float64) {
	return math.Erfc(z/math.Sqrt2) / 2, math.Exp(-z*z/2 - numeric.LogSqrt2Pi)
}

// normalTail returns 1 − Φ(z) and φ(z), for z ≥ 0.
func normalTail(z float64) (tail, density float64) {
	if !(z < tableEnd) {
		return tailByErfc(z)
	}
	node := int(z*nodesPerUnit + 0.5)
	c, h := &taylor[node], z-float64(node)/nodesPerUnit
	h2 := h * h
	tail = c[0] + h*((c[1]+h*c[2])+h2*((c[3]+h*c[4])+h2*((c[5]+h*c[6])+h2*(c[7]+h*c[8]))))
	return tail, -((c[1] + 2*h*c[2]) + h2*((3*c[3]+4*h*c[4])+h2*((5*c[5]+6*h*c[6])+h2*(7*c[7]+8*h*c[8]))))
}

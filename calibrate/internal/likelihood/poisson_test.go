package likelihood

import (
	"math"
	"testing"

	"github.com/emucal/emucal/internal/expect"
)

func TestUncertainBinHasTheStatedMoments(t *testing.T) {
	var total, mean, square float64
	for n := 0.0; n < 200; n++ {
		logP, _, _ := newBin(n, 0.1).logProb(8)
		total, mean, square = total+math.Exp(logP), mean+n*math.Exp(logP), square+n*n*math.Exp(logP)
	}
	expect.Near(t, "total", total, 1, 1e-10)
	expect.Near(t, "mean", mean, 8, 1e-9)
	expect.Near(t, "variance", square-mean*mean, 8+0.1*64, 1e-8)
}

// A huge count is normal, with the variance λ + aλ².
func TestHugeCountsKeepTheirDigits(t *testing.T) {
	for _, n := range []float64{1e13, 5e15, 1e20} {
		for _, a := range []float64{0, 1 / n, 1e-12} {
			variance := n + a*n*n
			lambda := n + 2*math.Sqrt(variance)
			value, slope, curvature := newBin(n, a).logProb(lambda)
			expect.Near(t, "log probability", value, -2-math.Log(2*math.Pi*variance)/2, 1e-4)
			expect.Near(t, "slope", slope*math.Sqrt(variance), -2, 1e-4)
			expect.Near(t, "curvature", curvature*variance, -1, 1e-4)
		}
	}
}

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

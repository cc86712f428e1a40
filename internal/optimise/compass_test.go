package optimise

import (
	"math"
	"testing"
)

func TestCompassEndsWithinItsLastStep(t *testing.T) {
	x := []float64{0, 0}
	Compass(func(x []float64) float64 { return -(x[0]-7.3)*(x[0]-7.3) - math.Abs(x[1]+0.4) }, x, []float64{2, 1}, 5)
	if math.Abs(x[0]-7.3) > 2.0/32 || math.Abs(x[1]+0.4) > 1.0/32 {
		t.Errorf("ended at %v", x)
	}
}

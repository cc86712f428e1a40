package builtin

import (
	"math"
	"testing"
)

// flashSeries is the exact solution, as a sum over the slab's modes. Mode n has the wave number
// b/thickness, where b = nπ + 2 arctan(Biot/b) (Carslaw and Jaeger 1959, section 3.11).
func flashSeries(diffusivity, loss, thickness, time float64) (rise float64) {
	biot := loss * thickness / diffusivity
	for n := range 60 {
		low, high := float64(n)*math.Pi, float64(n+1)*math.Pi
		for range 60 {
			if b := (low + high) / 2; b < float64(n)*math.Pi+2*math.Atan(biot/b) {
				low = b
			} else {
				high = b
			}
		}
		square := high * high
		rise += math.Pow(-1, float64(n)) * 2 * square / (square + biot*biot + 2*biot) * math.Exp(-square*diffusivity*time/thickness/thickness)
	}
	return 10 / thickness * rise
}

func TestHeatPulseAgainstTheSeries(t *testing.T) {
	for _, p := range [][3]float64{{0.8, 0.3, 3}, {1.6, 0.02, 1.5}, {1.2, 0.1, 2}} {
		rise, err := flash(p[0], p[1], p[2])
		if err != nil {
			t.Fatal(err)
		}
		for i := 1; i < len(rise.X); i += 7 {
			if want := flashSeries(p[0], p[1], p[2], rise.X[i]); math.Abs(rise.Values[i]-want) > 0.003 {
				t.Errorf("%v at %.3f s: %.4f K, want %.4f", p, rise.X[i], rise.Values[i], want)
			}
		}
	}
	if _, err := flash(-1, 0.1, 2); err == nil {
		t.Error("a negative diffusivity ran")
	}
}

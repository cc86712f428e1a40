package curve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestParse(t *testing.T) {
	for name, want := range map[string]float64{"t[1.5]": 1.5, "t[-2]": -2, "t[1e-3]": 1e-3, "t[-1.5E+2]": -150, "t[ .50 ]": 0.5} {
		if group, x, ok := Parse(name); !ok || group != "t" || x != want {
			t.Errorf("%s is %q at %v (%v)", name, group, x, ok)
		}
	}
	for _, name := range []string{"t", "[1]", "t[]", "t[1-2]", "t[-2--1]", "t[1e-3-2e-3]", "t[1.0-3]", "t[GeV]", "t[inf]", "t[nan]", "t[0x1p2]", "t[1e999]", "t[1]s"} {
		if _, _, ok := Parse(name); ok {
			t.Errorf("%s is taken for a point", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("v[a][-1e-3]")
	f.Fuzz(func(t *testing.T, name string) {
		if group, x, ok := Parse(name); ok {
			if again, y, _ := Parse(Name(group, x)); again != group || y != x {
				t.Errorf("%q comes back as %q at %v", name, again, y)
			}
		}
	})
}

func sample(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	return y
}

func TestCubicsAreExactInAnyOrder(t *testing.T) {
	cubic := func(x float64) float64 { return 1 + x*(2+x*(x-3)) }
	random := rand.New(rand.NewPCG(1, 2))
	x := sample(floats.Span(make([]float64, 12), -1, 2), func(x float64) float64 { return x + 0.1*random.Float64() })
	random.Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] })
	grid, y := NewGrid(x), sample(x, cubic)
	for _, at := range floats.Span(make([]float64, 50), -0.9, 2) {
		if s, _ := grid.At(at); math.Abs(s.Value(y)-cubic(at)) > 1e-12 || s.Error(y) > 1e-12 {
			t.Errorf("at %v: %v ± %v, not %v", at, s.Value(y), s.Error(y), cubic(at))
		}
	}
	if grid.Covers(2.2) || grid.Covers(-1.01) || grid.Covers(math.NaN()) || !grid.Covers(slices.Max(x)+1e-9) {
		t.Error("the grid covers the wrong range")
	}
}

func TestNothingCrossesAJump(t *testing.T) {
	x, y := []float64{0, 1, 2, 2, 3, 4}, []float64{5, 5, 5, 1, 1, 1}
	for range 2 {
		for at, want := range map[float64][2]float64{1.9: {5, 0}, 2: {3, 2}, 2.1: {1, 0}} {
			if s, _ := NewGrid(x).At(at); math.Abs(s.Value(y)-want[0]) > 1e-12 || s.Error(y) != want[1] {
				t.Errorf("on %v at %v: %v ± %v", x, at, s.Value(y), s.Error(y))
			}
		}
		slices.Reverse(x)
		slices.Reverse(y)
	}
}

// The root mean square of the estimate is near that of the true error, and no
// point is off by many times its estimate.
func TestErrorIsEstimated(t *testing.T) {
	even := floats.Span(make([]float64, 41), 0, 4)
	for name, c := range map[string]struct {
		x []float64
		f func(x, shift float64) float64
	}{
		"wave":  {even, func(x, s float64) float64 { return math.Sin(4 * (x - s)) }},
		"front": {even, func(x, s float64) float64 { return math.Tanh((x - s) / 0.1) }},
		"shock": {even, func(x, s float64) float64 { return math.Copysign(1, x-s) }},
		"kink":  {even, func(x, s float64) float64 { return math.Abs(x - s) }},
		"power": {floats.LogSpan(make([]float64, 19), 1e-3, 1e3), func(x, s float64) float64 { return 1 / (1 + x/s) }},
	} {
		random := rand.New(rand.NewPCG(3, 4))
		grid := NewGrid(c.x)
		var actual, estimated float64
		const draws = 4000
		missed := 0
		for range draws {
			shift, i := 1+2*random.Float64(), random.IntN(len(c.x)-1)
			at := c.x[i] + random.Float64()*(c.x[i+1]-c.x[i])
			y := sample(c.x, func(x float64) float64 { return c.f(x, shift) })
			s, _ := grid.At(at)
			off, estimate := math.Abs(s.Value(y)-c.f(at, shift)), s.Error(y)
			actual, estimated = actual+off*off, estimated+estimate*estimate
			if off > 4*estimate+1e-12 {
				missed++
			}
		}
		ratio := math.Sqrt(estimated / actual)
		t.Logf("%s: ratio %.2f, %d missed", name, ratio, missed)
		if ratio < 0.6 || ratio > 8 || missed > draws/200 {
			t.Errorf("%s: the estimate is %.2f times the error, and %d points are off by four times theirs", name, ratio, missed)
		}
	}
}

package density

import (
	"math"
	"math/rand/v2"
	"testing"
)

func draws(n int, draw func(i int) float64) Sample {
	values := make([]float64, n)
	for i := range values {
		values[i] = draw(i)
	}
	return NewSample(values, 0)
}

func TestCurveMatchesKnownDensitiesUpToTheEdges(t *testing.T) {
	src := rand.New(rand.NewPCG(1, 1))
	normal := func(u, mean, sd float64) float64 {
		return math.Exp(-(u-mean)*(u-mean)/(2*sd*sd)) / (sd * math.Sqrt(2*math.Pi))
	}
	for name, c := range map[string]struct {
		draw    func(int) float64
		density func(u float64) float64
	}{
		"flat":   {func(int) float64 { return src.Float64() }, func(float64) float64 { return 1 }},
		"sloped": {func(int) float64 { return math.Sqrt(src.Float64()) }, func(u float64) float64 { return 2 * u }},
		"half a normal": {
			func(int) float64 { return 0.2 * math.Abs(src.NormFloat64()) },
			func(u float64) float64 { return 2 * normal(u, 0, 0.2) },
		},
		"two peaks": {
			func(i int) float64 { return 0.2 + 0.6*float64(i%2) + 0.04*src.NormFloat64() },
			func(u float64) float64 { return (normal(u, 0.2, 0.04) + normal(u, 0.8, 0.04)) / 2 },
		},
	} {
		for i, got := range draws(100000, c.draw).Curve(101) {
			if want := c.density(float64(i) / 100); math.Abs(got-want) > 0.06+0.04*want {
				t.Errorf("%s at %d%%: %.3f, want %.3f", name, i, got, want)
			}
		}
	}
}

func TestBoundsInsideTheViewAreEdgesToo(t *testing.T) {
	src := rand.New(rand.NewPCG(2, 1))
	curve := draws(50000, func(int) float64 { return 0.25 + src.Float64()/2 }).Within(0.25, 0.75).Curve(101)
	if curve[24] != 0 || curve[76] != 0 || math.Abs(curve[25]-2) > 0.15 || math.Abs(At(curve, 0.75)-2) > 0.15 {
		t.Errorf("around the bounds: %v and %v", curve[24:26], curve[75:77])
	}
}

// area counts holes as negative.
func area(outlines [][]Point) (sum float64) {
	for _, outline := range outlines {
		for i, p := range outline {
			q := outline[(i+1)%len(outline)]
			sum += (p.X*q.Y - q.X*p.Y) / 2
		}
	}
	return sum
}

// A normal distribution's region of probability p has the area −2π ln(1 − p) √det Σ.
func TestContoursHaveTheAreaOfTheNormalEllipse(t *testing.T) {
	const n, sd = 5000, 0.11
	for _, rho := range []float64{0, 0.7, -0.95} {
		src := rand.New(rand.NewPCG(3, 1))
		x := draws(n, func(int) float64 { return 0.5 + sd*src.NormFloat64() })
		y := draws(n, func(i int) float64 { return 0.5 + rho*(x.values[i]-0.5) + sd*math.Sqrt(1-rho*rho)*src.NormFloat64() })
		// Folding at the mean puts half of the ellipse against an edge.
		folded := draws(n, func(i int) float64 { return math.Abs(y.values[i] - 0.5) })
		for _, p := range []float64{0.68, 0.95} {
			want := -2 * math.Pi * math.Log(1-p) * sd * sd * math.Sqrt(1-rho*rho)
			if got := area(Joint(x, y, 64).Contour(p)); math.Abs(got/want-1) > 0.08 {
				t.Errorf("ρ = %v, p = %v: area %.4f, want %.4f", rho, p, got, want)
			}
			if got := area(Joint(x, folded, 64).Contour(p)); rho == 0 && math.Abs(2*got/want-1) > 0.08 {
				t.Errorf("at an edge, p = %v: area %.4f, want %.4f", p, got, want/2)
			}
		}
	}
}

func TestARingKeepsItsHole(t *testing.T) {
	src := rand.New(rand.NewPCG(4, 1))
	x := draws(5000, func(i int) float64 { return 0.5 + 0.35*math.Cos(float64(i)) + 0.03*src.NormFloat64() })
	y := draws(5000, func(i int) float64 { return 0.5 + 0.35*math.Sin(float64(i)) + 0.03*src.NormFloat64() })
	outlines := Joint(x, y, 64).Contour(0.95)
	if len(outlines) != 2 || area(outlines[:1]) <= 0 || area(outlines[1:]) >= 0 {
		t.Errorf("%d outlines with an area of %.3f", len(outlines), area(outlines))
	}
}

func TestDegenerateSamplesStayFinite(t *testing.T) {
	for _, s := range []Sample{NewSample(nil, 0), NewSample([]float64{1}, 0), NewSample([]float64{0.3, 0.3, 0.3}, 3), NewSample([]float64{math.NaN(), 7}, 0)} {
		for _, d := range s.Curve(11) {
			if !(d >= 0 && d < math.Inf(1)) {
				t.Fatalf("%v has a density of %v", s.values, d)
			}
		}
		if a := area(Joint(s, s, 11).Contour(0.68)); !(a >= 0 && a < 0.2) {
			t.Errorf("%v has an area of %v", s.values, a)
		}
	}
}

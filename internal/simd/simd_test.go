package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAssemblyMatchesGo(t *testing.T) {
	for _, l := range vectorLevels {
		if l.supported {
			checkLevel(t, l)
		}
	}
}

func use(l *level) (restore func()) {
	previous := current
	current = l
	return func() { current = previous }
}

// random returns n values in [low, high) that start off any vector boundary and have no spare capacity.
func random[T Float](src *rand.Rand, n int, low, high float64) []T {
	values := make([]T, n+1)[1:]
	for i := range values {
		values[i] = T(low + (high-low)*src.Float64())
	}
	return values
}

// exercise calls every kernel on seeded inputs, and returns the outputs by kernel.
func exercise[T Float]() map[string][]T {
	src, out := rand.New(rand.NewPCG(1, 2)), map[string][]T{}
	for rows := range 18 {
		for mode, depth := range []int{3, 1, 5} {
			depth *= min(1, rows%7) // also empty sums
			for _, strides := range [][2]int{{depth, 1}, {1, rows + 1}} {
				a := Strided[T]{random[T](src, (rows+1)*depth, -1, 1), strides[0], strides[1]}
				c := random[T](src, rows*Lanes, -1, 1)
				Product(Mode(mode), c, a, random[T](src, depth*Lanes, -1, 1))
				out["product"] = append(out["product"], c...)
			}
		}
	}
	const rows = 5
	for _, name := range []string{"multiply", "scaleRows", "cubic"} {
		out[name] = random[T](src, rows*Lanes, -1, 1)
	}
	Multiply(out["multiply"], out["multiply"], random[T](src, rows*Lanes, -1, 1))
	ScaleRows(out["scaleRows"], out["scaleRows"], random[T](src, rows, -1, 1))

	out["exp"] = append(random[T](src, Block, -3, 0), random[T](src, Block, -1000, 0)...)
	Exp(out["exp"])
	out["matern"], out["matern slope"] = random[T](src, Block, -9, 0.1), make([]T, Block)
	Matern(out["matern"], out["matern slope"], &[4]T{-10, 0.3, 1.5, 2})

	runs, points := random[T](src, 3*rows, -0.6, 0.6), random[T](src, Lanes, -0.8, 0.8)
	Cubic(out["cubic"], runs, 3, points)
	out["cubic by point"], out["cubic by length"] = make([]T, Lanes), make([]T, Lanes)
	CubicSlopes(out["cubic by point"], out["cubic by length"], out["cubic"], runs, 3, points)

	for name, substitute := range map[string]func(x, u []float64){"forward": SubstituteForward, "backward": SubstituteBackward} {
		src := rand.New(rand.NewPCG(3, 4))
		x := random[float64](src, Block, -1, 1)
		substitute(x, random[float64](src, Block, 0.1, 0.5))
		for _, v := range x {
			out[name] = append(out[name], T(v))
		}
	}
	return out
}

func checkLevel(t *testing.T, l *level) {
	t.Run(l.name+" double", func(t *testing.T) { checkAgainstGo[float64](t, l, 1e-13) })
	t.Run(l.name+" single", func(t *testing.T) { checkAgainstGo[float32](t, l, 1e-5) })
}

// The tolerance allows for fused multiplication and another order of summation.
func checkAgainstGo[T Float](t *testing.T, l *level, tolerance float64) {
	defer use(plain)()
	want := exercise[T]()
	use(l)
	for name, got := range exercise[T]() {
		for i := range got {
			scale := math.Abs(float64(want[name][i]))
			if name != "exp" {
				scale = max(1, scale)
			}
			if !(math.Abs(float64(got[i]-want[name][i])) <= tolerance*scale) {
				t.Fatalf("%s[%d] = %g, want %g", name, i, got[i], want[name][i])
			}
		}
	}
}

func TestShortOperandsPanicBeforeAssemblyRuns(t *testing.T) {
	panel := make([]float64, 2*Lanes)
	for name, call := range map[string]func(){
		"product": func() { Product(Set, panel, Strided[float64]{make([]float64, 3), 2, 1}, panel) },
		"exp":     func() { Exp(panel) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

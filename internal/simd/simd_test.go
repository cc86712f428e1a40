package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestAssemblyMatchesGo(t *testing.T) {
	for _, l := range vectorLevels {
		if !l.supported {
			continue
		}
		for _, where := range []placement{unaligned, afterGuard, beforeGuard} {
			t.Run(fmt.Sprint(l.name, " double ", where), func(t *testing.T) { checkAgainstGo[float64](t, l, where, 1e-13) })
			t.Run(fmt.Sprint(l.name, " single ", where), func(t *testing.T) { checkAgainstGo[float32](t, l, where, 1e-5) })
		}
	}
}

func TestEveryArm64UsesNEON(t *testing.T) {
	if want := runtime.GOARCH == "arm64"; (Level() == "neon") != want {
		t.Errorf("the level on %s is %s", runtime.GOARCH, Level())
	}
}

// placement says where operands lie. A guard is a page that cannot be read or
// written, so a kernel that leaves its slice on that side crashes the test.
type placement string

const (
	unaligned   placement = "unaligned"
	afterGuard  placement = "after a guard"
	beforeGuard placement = "before a guard"
)

// operands makes seeded inputs.
type operands[T Float] struct {
	t     *testing.T
	where placement
	src   *rand.Rand
}

// random returns n values in [low, high).
func (o operands[T]) random(n int, low, high float64) []T {
	size, page := int(unsafe.Sizeof(T(0))), os.Getpagesize()
	usable := (n*size/page + 1) * page
	mapped, err := unix.Mmap(-1, 0, usable+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() { _ = unix.Munmap(mapped) })
	if err := unix.Mprotect(mapped[page:][:usable], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		o.t.Fatal(err)
	}
	start := page + map[placement]int{unaligned: size, afterGuard: 0, beforeGuard: usable - n*size}[o.where]
	values := unsafe.Slice((*T)(unsafe.Pointer(&mapped[start])), n)
	for i := range values {
		values[i] = T(low + (high-low)*o.src.Float64())
	}
	return values
}

func (o operands[T]) panel(rows int) []T { return o.random(rows*Lanes, -1, 1) }

// exercise calls every kernel, and returns the outputs by kernel.
func exercise[T Float](t *testing.T, where placement) map[string][]T {
	o, out := operands[T]{t, where, rand.New(rand.NewPCG(1, 2))}, map[string][]T{}
	keep := func(name string, values []T) { out[name] = append(out[name], values...) }

	for rows := range 18 { // every height of tile, alone and after a full one
		for _, mode := range []Mode{Set, Add, Subtract} {
			for _, depth := range []int{0, 1, 2, 5} {
				for _, a := range []Strided[T]{{nil, depth, 1}, {nil, 1, rows + 1}} {
					a.Data = o.random(min(1, rows*depth)*((rows-1)*a.RowStride+(depth-1)*a.ColStride+1), -1, 1)
					c := o.panel(rows)
					Product(mode, c, a, o.panel(depth))
					keep("product", c)
				}
			}
		}
	}

	for _, rows := range []int{0, 1, 2, 5} {
		x, a := o.panel(rows), o.panel(rows)
		Multiply(x, a, o.panel(rows))
		Multiply(x, x, a)
		keep("multiply", x)
		ScaleRows(x, a, o.random(rows, -1, 1))
		ScaleRows(x, x, o.random(rows, -1, 1))
		keep("scale rows", x)
		AddScaledColumns(x, a, o.panel(1))
		keep("add scaled columns", x)

		const stride = 3
		runs, points := o.random(max(0, (rows-1)*stride+1), -0.6, 0.6), o.random(Lanes, -0.8, 0.8)
		Cubic(a, runs, stride, points)
		keep("cubic", a)
		byPoint, byLength := o.panel(1), o.panel(1)
		CubicSlopes(byPoint, byLength, a, runs, stride, points)
		keep("cubic by point", byPoint)
		keep("cubic by length", byLength)
	}

	for _, blocks := range []int{0, 1, 3} {
		for _, lowest := range []float64{-3, -40, -1000} {
			x := o.random(blocks*Block, lowest, 0)
			Exp(x)
			keep("exp", x)
		}
		hidden := o.random(blocks*Block, -6, 6)
		Tanh(hidden)
		keep("tanh", hidden)
		value, slope := o.random(blocks*Block, -9, 0.1), o.panel(blocks*Lanes)
		Matern(value, slope, &[4]T{-10, 0.3, 1.5, 2})
		keep("matern", value)
		keep("matern slope", slope)
	}

	for i, substitute := range []func(x, u []T){SubstituteForward[T], SubstituteBackward[T]} {
		x := o.panel(Lanes)
		substitute(x, o.random(Block, 0.1, 0.5))
		keep([]string{"forward", "backward"}[i], x)
	}
	return out
}

// The tolerance allows for fused multiplication and another order of summation.
func checkAgainstGo[T Float](t *testing.T, l *level, where placement, tolerance float64) {
	defer func(previous *level) { current = previous }(current)
	current = plain
	want := exercise[T](t, where)
	current = l
	for name, got := range exercise[T](t, where) {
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
		"cubic":   func() { Cubic(panel, make([]float64, 3), 3, panel) },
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

func TestTanh(t *testing.T) {
	want := []float64{0, 1e-9, -0.3, 2, -19, 500, math.Inf(-1)}
	got := append(slices.Clone(want), make([]float64, Block-len(want))...)
	Tanh(got)
	for i, z := range want {
		if math.Abs(got[i]-math.Tanh(z)) > 1e-14 {
			t.Errorf("tanh(%g) = %g", z, got[i])
		}
	}
}

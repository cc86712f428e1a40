package gp

import "github.com/emucal/emucal/internal/simd"

// Kernel is a correlation function with one length scale per input.
type Kernel interface {
	Name() string
	double() form[float64]
	single() form[float32]
}

// Kernels lists every kernel, the smoothest first.
var Kernels = []Kernel{SquaredExponential, Matern52, Matern32, Cubic}

// KernelNamed returns the kernel of that name, or nil.
func KernelNamed(name string) Kernel {
	for _, k := range Kernels {
		if k.Name() == name {
			return k
		}
	}
	return nil
}

// form is a kernel at one precision. Its panels have a row per run and a column
// per point, and inputs are in units of their length scales.
type form[T simd.Float] interface {
	// Correlate fills value with the correlations. It returns the panel that the
	// other methods expect, weighted: slope, which it then fills too, or value.
	Correlate(p *pairs[T], value, slope []T) []T
	// ByPoint stores Σᵢ wᵢⱼ ∂kᵢⱼ/∂(input a of point j) in row a of dst. It
	// returns the column sums of weighted if it came by them, or nil.
	ByPoint(dst []T, p *pairs[T], weighted []T) (total *[lanes]T)
	// ByLength stores Σᵢ wᵢⱼ ∂kᵢⱼ/∂ln(length a) in row a of dst.
	ByLength(dst []T, p *pairs[T], weighted []T)
}

type kernel struct {
	name string
	f64  form[float64]
	f32  form[float32]
}

func (k *kernel) Name() string          { return k.name }
func (k *kernel) double() form[float64] { return k.f64 }
func (k *kernel) single() form[float32] { return k.f32 }

package gp

import (
	"math"
	"sync"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

// rounding bounds the error that single precision makes in the log likelihood. A change δ of C
// changes that by ½ wᵀδw/Amplitude − ½ tr(C⁻¹δ). Row i of δ is a few roundings of the largest terms
// that make up Cᵢᵢ, and C⁻¹ᵢᵢ is at most 1/noiseᵢ. Before the system is solved, it counts only the trace.
func (s *system[T]) rounding() (sum float64) {
	const (
		roundings = 3 * 0x1p-24
		// Sums of squares are about as large as the amplitude, and must stay far within the range of a float32.
		mostDecades = 12
	)
	if math.Abs(math.Log10(s.hyper.Amplitude)) > mostDecades {
		return math.Inf(1)
	}
	for i := range s.residual {
		noise, weight, row := s.diagonal(i), float64(s.weights[i]), s.linearRow(i)
		size := 1 + noise - 2*float64(s.scaled.runs[i*s.scaled.stride]) + s.trend()*float64(linalg.Dot(row, row))
		sum += roundings * size * (1/noise + weight*weight/s.hyper.Amplitude)
	}
	return sum
}

// mixedBlock is a block of runs in a fit. It works in single precision, which is nearly twice as
// fast, wherever the rounding is below the tolerance. That is so for most noisy runs.
type mixedBlock struct {
	kernel    Kernel
	tolerance float64
	single    *likelihoodBlock[float32]
	double    *likelihoodBlock[float64] // or nil, until it is needed
	inSingle  bool                      // at the last point
}

func newMixedBlock(kernel Kernel, data Data, tolerance float64) *mixedBlock {
	return &mixedBlock{kernel: kernel, tolerance: tolerance, single: newLikelihoodBlock(kernel.single(), data, spareFactor[float32](&singleFactors, data))}
}

var singleFactors, doubleFactors sync.Pool

func spareFactor[T simd.Float](pool *sync.Pool, data Data) *linalg.Cholesky[T] {
	if factor, ok := pool.Get().(*linalg.Cholesky[T]); ok && factor.Size() == len(data.Y) {
		return factor
	}
	return linalg.NewCholesky[T](len(data.Y))
}

// release ends the block's use, and leaves its memory to the next one.
func (b *mixedBlock) release() {
	singleFactors.Put(b.single.factor)
	if b.double != nil {
		doubleFactors.Put(b.double.factor)
	}
}

// logLikelihood is −Inf for a singular covariance.
func (b *mixedBlock) logLikelihood(h Hyperparameters) float64 {
	s := b.single
	s.set(h, &s.work) // score relies on this, whichever precision gives the value
	if s.rounding() < b.tolerance {
		if value := s.solve(&s.work); !math.IsInf(value, -1) && s.rounding() < b.tolerance {
			b.inSingle = true
			return value
		}
	}
	b.inSingle = false
	if b.double == nil {
		b.double = newLikelihoodBlock(b.kernel.double(), s.data, spareFactor[float64](&doubleFactors, s.data))
	}
	b.double.set(h, &b.double.work)
	return b.double.solve(&b.double.work)
}

// score adds the derivatives at the last point. They can do with less precision than the value: the
// roundings of n rows add up at random, and an error e in a gradient costs only about e² at the maximum.
func (b *mixedBlock) score(gradient, information []float64) {
	if d := b.double; !b.inSingle {
		if !(d.rounding() < math.Sqrt(b.tolerance*float64(len(d.residual)))) {
			d.score(gradient, information)
			return
		}
		linalg.Round(b.single.factor, d.factor)
		linalg.Convert(b.single.weights, d.weights)
		copy(b.single.slopes, d.slopes)
	}
	b.single.score(gradient, information)
}

package network

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/simd"
)

// Samples are what a network is fitted to. Each residual is multiplied by its weight.
type Samples struct {
	Inputs, Targets, Weights []float64
}

// Fit minimises Σ r² + λ|w|² over the weights w by the method of Levenberg and Marquardt.
// The ridge λ follows the mean squared residual, as it does under a normal prior on w.
// The targets should have a variance of about 1.
//
// On networks of under a thousand weights this reaches a far smaller error than
// first-order methods do in the same time.
// The Jacobian J is kept in single precision, which changes the steps and not the objective.
type Fit struct {
	Network Network
	samples Samples
	// jacobian has a panel for each row of weights, with a row for each sample.
	jacobian [][]float32
	// normal has the panels of JᵀJ down to the diagonal.
	normal    [][]float64
	factor    *linalg.Cholesky[float64]
	residuals []float64
	damping   float64
	passes    []Pass // one for each chunk
	scratch   []float64
}

const (
	// priorPrecision is λ over the mean squared residual. It halves the error on noisy samples.
	// Beyond maxRidge, λ would hold a young network back from finding a narrow feature at all.
	priorPrecision, maxRidge = 15, 0.01
	// chords is the most steps that are taken with one Jacobian.
	chords = 4
	// Adding and subtracting flush rounds tiny entries of J to zero, which keeps slow subnormal numbers out of JᵀJ.
	flush float32 = 1e-4
	// chunk is the number of samples that are handled together, and summed in single precision.
	chunk = 256
	// leastDamping, for each sample, is about the rounding error of JᵀJ.
	firstDamping, leastDamping = 1e-2, 1e-9
)

// NewFit starts a fit from a copy of the network.
func NewFit(start Network, s Samples) *Fit {
	rows, count := len(start)/lanes, len(s.Targets)
	f := &Fit{
		Network: slices.Clone(start), samples: s, factor: linalg.NewCholesky[float64](len(start)), damping: firstDamping * float64(count),
		passes: make([]Pass, (count+chunk-1)/chunk), scratch: make([]float64, len(start)*lanes),
	}
	for p := range rows {
		f.jacobian, f.normal = append(f.jacobian, make([]float32, count*lanes)), append(f.normal, make([]float64, (p+1)*simd.Block))
	}
	f.residuals = f.evaluate(f.Network)
	return f
}

// RMS returns the root mean square of the weighted residuals.
func (f *Fit) RMS() float64 {
	return floats.Norm(f.residuals, 2) / math.Sqrt(float64(len(f.residuals)))
}

func (f *Fit) ridge() float64 { return min(maxRidge, priorPrecision*f.RMS()*f.RMS()) }

// Improve takes some iterations. It stops early if the context ends.
func (f *Fit) Improve(ctx context.Context, iterations int) {
	const attempts = 12
	for i := 0; i < iterations && ctx.Err() == nil; i++ {
		f.linearise()
		for attempt := 0; attempt < attempts && !f.step(); attempt++ {
			f.damping *= 3
		}
		f.damping = max(f.damping/2, leastDamping*float64(len(f.residuals)))
	}
}

// step reports whether the present damping μ lowers the objective, and moves if so. After the
// usual step it takes chord steps, with the same matrix and the new residuals. They
// follow the bend of a narrow valley, which allows a far smaller μ.
func (f *Fit) step() (moved bool) {
	ridge := f.ridge()
	if !f.factorize(ridge + f.damping) {
		return false
	}
	objective := func(w, r []float64) float64 { return floats.Dot(r, r) + ridge*floats.Dot(w, w) }
	start, w, r := f.Network, f.Network, f.residuals
	best, last := objective(w, r), math.Inf(1)
	for range chords {
		change := f.transposedTimes(r)
		for j := range change {
			change[j] -= ridge*w[j] + f.damping*(w[j]-start[j])
		}
		f.factor.SolveVec(change, change, f.scratch)
		w = floats.AddTo(change, change, w)
		r = f.evaluate(w)
		value := objective(w, r)
		if !(value < last) {
			break
		}
		if last = value; value < best {
			best, f.Network, f.residuals, moved = value, w, r, true
		}
	}
	return moved
}

func (f *Fit) factorize(diagonal float64) bool {
	return f.factor.Factorize(func(panel []float64, first int) {
		copy(panel, f.normal[first/lanes])
		for j := range lanes {
			panel[(first+j)*lanes+j] += diagonal
		}
	})
}

// evaluate returns the weighted residuals of a network.
func (f *Fit) evaluate(n Network) []float64 {
	s, width := f.samples, n.Inputs()
	r := make([]float64, len(s.Targets))
	parallel.Chunks(len(r), chunk, func(from, to int) {
		p := &f.passes[from/chunk]
		n.Forward(p, s.Inputs[from*width:to*width])
		for i, value := range p.Values {
			r[from+i] = s.Weights[from+i] * (s.Targets[from+i] - value)
		}
	})
	return r
}

// linearise computes J and JᵀJ at the present weights.
func (f *Fit) linearise() {
	count := len(f.residuals)
	parallel.Chunks(count, chunk, f.differentiate)
	parallel.Each(len(f.normal), func(task int) {
		p := len(f.normal) - 1 - task // the longest first
		var block [simd.Block]float32
		clear(f.normal[p])
		for from := 0; from < count*lanes; from += chunk * lanes {
			to := min(count*lanes, from+chunk*lanes)
			for q := range p + 1 {
				simd.Product(simd.Set, block[:], simd.Transposed(f.jacobian[q][from:to]), f.jacobian[p][from:to])
				sums := f.normal[p][q*simd.Block:][:simd.Block]
				for i, v := range block {
					sums[i] += float64(v)
				}
			}
		}
	})
}

// differentiate fills some rows of J. The derivative by a row of W is the layer's delta times one of its inputs.
func (f *Fit) differentiate(from, to int) {
	n, p, width, weights := f.Network, &f.passes[from/chunk], f.Network.Inputs(), f.samples.Weights[from:to]
	inputs := f.samples.Inputs[from*width : to*width]
	n.Forward(p, inputs)
	n.Backward(p)
	panel := func(row int) []float32 { return f.jacobian[row][from*lanes : to*lanes] }
	weighted := func(dst []float32, a simd.Strided[float64]) {
		for i, weight := range weights {
			for j := range lanes {
				dst[i*lanes+j] = float32(weight*a.Data[i*a.RowStride+j*a.ColStride]) + flush - flush
			}
		}
	}
	var column [chunk]float32
	row := 0
	for l := range depth {
		delta := panel(row + width)
		weighted(delta, rowMajor(p.deltas[l], lanes))
		for j := range width {
			for i := range weights {
				column[i] = float32(inputs[i*width+j])
			}
			simd.ScaleRows(panel(row+j), delta, column[:])
		}
		row, inputs, width = row+width+1, p.hidden[l], lanes
	}
	weighted(panel(row), rowMajor(inputs, lanes))
	weighted(panel(row+1), ones)
}

// transposedTimes returns Jᵀr.
func (f *Fit) transposedTimes(r []float64) []float64 {
	single, product := make([]float32, len(r)), make([]float64, len(f.Network))
	linalg.Convert(single, r)
	var sums [lanes]float32
	for p, panel := range f.jacobian {
		simd.Product(simd.Set, sums[:], simd.Strided[float32]{Data: single, ColStride: 1}, panel)
		linalg.Convert(product[p*lanes:], sums[:])
	}
	return product
}

package main

import (
	"context"
	"math"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/simd"
)

// fastest returns the seconds that f takes, in the best of many short trials.
func fastest(f func()) float64 {
	best := math.Inf(1)
	for range 40 {
		calls, began := 0.0, time.Now()
		for ; time.Since(began) < 10*time.Millisecond; calls++ {
			f()
		}
		best = min(best, time.Since(began).Seconds()/calls)
	}
	return best
}

// kernels times the hot loops on one core through the Go API. The limit is the
// rate of a product that never leaves the L1 cache, which keeps both FMA units
// busy. Single precision doubles it. A multiply-add counts as two operations.
func (b *bench) kernels() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const (
		n, d, k, batch = 500, 17, 10, simd.Lanes
		// The instructions of one exponential that need an FMA unit.
		expDouble, expSingle = 15, 9
	)
	a, c := slices.Repeat([]float64{1e-3}, 48*64), make([]float64, 24*batch)
	limit := 100 * 2 * 24 * 64 * batch / fastest(func() {
		for range 100 {
			simd.Product(simd.Set, c, simd.Strided[float64]{Data: a, RowStride: 1, ColStride: 24}, a[:64*batch])
		}
	})
	b.row("%d runs, %d parameters, %d components\ttime\tGFLOP/s\tof the limit", n, d, k)
	b.row("the limit\t\t%.1f\t", limit/1e9)
	report := func(name string, items, operations, speedUp float64, f func()) {
		seconds := fastest(f) / items
		b.row("%s\t%.1f µs\t%.1f\t%.0f%%", name, 1e6*seconds, operations/seconds/1e9, 100*operations/seconds/limit/speedUp)
	}

	factor, panel := linalg.NewCholesky[float64](n), linalg.NewPanels[float64](1, linalg.Padded(n))[0]
	constant := slices.Repeat([]float64{0.5}, len(panel))
	report("Cholesky and inverse", 1, n*n*n, 1, func() {
		factor.Factorize(func(panel []float64, first int) {
			copy(panel, constant)
			for j := range batch {
				panel[(first+j)*batch+j] = 2
			}
		})
		for first := 0; first < n; first += batch {
			factor.Inverse(first, panel)
		}
	})
	x := make([]float64, 20*simd.Block)
	report("5,120 exponentials", 1, 2*expDouble*float64(len(x)), 1, func() {
		clear(x)
		simd.Exp(x)
	})

	src := rng.New(1, "kernels")
	data := gp.Data{X: design.RandomLatinHypercube(n, d, src)}
	for i := range n {
		data.Y = append(data.Y, math.Sin(3*data.X.At(i, 0))+data.X.At(i, 1)*data.X.At(i, 2)+0.3*src.NormFloat64())
	}
	options := gp.Options{Tolerance: 0.1} // the default emulator's, at which such noisy runs are fitted in single precision
	fit := must(gp.Fit(context.Background(), data, options))
	const pairOperations = 2 * (d + 2 + expDouble) // of one correlation
	report("one Newton step of a fit", float64(fit.Iterations), n*n*(n+1.5*pairOperations+1.5*2*(2*d+1)+2*(d+3)/2), 2, func() {
		must(gp.Fit(context.Background(), data, options))
	})
	var set gp.Set
	for range k {
		set = append(set, must(gp.New(gp.SquaredExponential, data, fit.Hyperparameters)))
	}
	points := design.RandomLatinHypercube(batch, d, src)
	mean, gradient := mat.NewDense(batch, k, nil), mat.NewDense(batch, k*d, nil)
	report("mean and variance, a point", batch, k*n*(n+pairOperations), 1, func() {
		set.Predict(gp.Moments{Mean: mean, Variance: mat.NewDense(batch, k, nil)}, points)
	})
	report("cheap mean and gradient, a point", batch, k*n*2*(d+2+expSingle+d+3), 2, func() {
		set.Sketch(gp.Moments{Mean: mean, MeanGrad: gradient}, points)
	})
}

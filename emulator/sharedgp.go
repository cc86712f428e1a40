package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/pca"
)

// sharedGP is a rough Gaussian process whose hyperparameters all observables
// share. Its leave-one-out residuals of any table are one matrix product, so it
// can judge every transform, run and value.
type sharedGP struct {
	x     *mat.Dense
	hyper gp.Hyperparameters
	// Large designs are split into blocks, each of which predicts its own runs.
	blocks []sharedBlock
}

type sharedBlock struct {
	runs      []int
	precision *mat.Dense
}

// fitShared returns hyperparameters that suit all the columns of y roughly.
func fitShared(ctx context.Context, x, y *mat.Dense) (gp.Hyperparameters, error) {
	n, m := y.Dims()
	clipped := mat.NewDense(n, min(m, sharedObservables), nil)
	for to := range min(m, sharedObservables) {
		column := mat.Col(nil, to*m/min(m, sharedObservables), y)
		if sorted := slices.Sorted(slices.Values(column)); sorted[0] > 0 && numeric.Quantile(sorted, 0.9) > sharedDecades*numeric.Quantile(sorted, 0.1) {
			column = lists.Map(column, math.Log)
		}
		centre, spread := robustMoments(column)
		for i, v := range column {
			clipped.Set(i, to, numeric.Clamp(v, centre-sharedClip*spread, centre+sharedClip*spread))
		}
	}
	blend := make([]float64, n)
	if d, err := pca.Decompose(clipped, nil); err == nil { // else the fit keeps its prior
		for c, sd := range d.SD[:min(len(d.SD), sharedComponents)] {
			floats.AddScaled(blend, math.Sqrt(sd), mat.Col(nil, c, d.Scores))
		}
	}
	fit, err := gp.Fit(ctx, gp.Data{X: x, Y: blend}, roughFit(x.Dims()))
	// Other observables have other means, which a trend at least as large as the amplitude absorbs.
	fit.Trend = max(fit.Trend, fit.Amplitude)
	fit.Noise = max(fit.Noise, 1e-8*fit.Trend)
	return fit.Hyperparameters, err
}

// newSharedGP conditions the process on runs at the rows of x.
func newSharedGP(ctx context.Context, x *mat.Dense, h gp.Hyperparameters) (*sharedGP, error) {
	n, _ := x.Dims()
	p := &sharedGP{x: x, hyper: h, blocks: make([]sharedBlock, (n+sharedBlockRuns-1)/sharedBlockRuns)}
	for i := range n {
		b := &p.blocks[i%len(p.blocks)]
		b.runs = append(b.runs, i)
	}
	return p, parallel.Try(ctx, len(p.blocks), func(i int) error {
		b := &p.blocks[i]
		g, err := gp.New(roughKernel, gp.Data{X: linalg.PickRows(x, b.runs), Y: make([]float64, len(b.runs))}, p.hyper)
		if err == nil {
			b.precision = g.Precision()
		}
		return err
	})
}

// nearest returns the places in the block of the count runs that are closest to
// the one at place i, in units of the lengths.
func (p *sharedGP) nearest(b sharedBlock, i, count int) []int {
	distances, places := make([]float64, len(b.runs)), make([]int, len(b.runs))
	for other, run := range b.runs {
		for a, length := range p.hyper.Lengths {
			step := (p.x.At(run, a) - p.x.At(b.runs[i], a)) / length
			distances[other] += step * step
		}
	}
	distances[i] = math.Inf(1)
	floats.ArgsortStable(distances, places)
	return places[:count]
}

// weights returns K⁻¹Y for the block's runs, with each column of y centred.
func (b sharedBlock) weights(y *mat.Dense) *mat.Dense {
	own := linalg.PickRows(y, b.runs)
	centreColumns(own)
	return linalg.Mul(b.precision, own)
}

// residuals returns each value of y less its prediction from the other runs.
func (p *sharedGP) residuals(y *mat.Dense) *mat.Dense {
	n, m := y.Dims()
	residuals := mat.NewDense(n, m, nil)
	for _, b := range p.blocks {
		weights := b.weights(y)
		for i, run := range b.runs {
			floats.ScaleTo(residuals.RawRowView(run), 1/b.precision.At(i, i), weights.RawRowView(i))
		}
	}
	return residuals
}

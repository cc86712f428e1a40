package emulator

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/pca"
)

// pilot is a rough emulator in which all observables share one set of
// hyperparameters. Its leave-one-out residuals of any table are one matrix
// product, so it can afford to judge every transform, run and value.
type pilot struct {
	x     *mat.Dense
	hyper gp.Hyperparameters
	// Large designs are dealt into blocks, each of which predicts its own runs.
	blocks []pilotBlock
}

type pilotBlock struct {
	runs      []int
	precision *mat.Dense
}

const (
	pilotBlockRuns = 640
	// The hyperparameters are fitted to a blend of the leading components of at
	// most pilotObservables evenly spaced observables.
	pilotComponents  = 4
	pilotObservables = 128
	// pilotClip bounds the values, in robust sds, so that wild runs do not steer the fit.
	pilotClip = 4
)

func fitPilot(x, y *mat.Dense) (*pilot, error) {
	n, m := y.Dims()
	clipped := mat.NewDense(n, min(m, pilotObservables), nil)
	for to := range min(m, pilotObservables) {
		column := mat.Col(nil, to*m/min(m, pilotObservables), y)
		centre, spread := robustMoments(column)
		for i, v := range column {
			clipped.Set(i, to, max(centre-pilotClip*spread, min(centre+pilotClip*spread, v)))
		}
	}
	blend := make([]float64, n)
	if d, err := pca.Decompose(clipped, nil); err == nil { // else the fit keeps its prior
		for c, sd := range d.SD[:min(len(d.SD), pilotComponents)] {
			floats.AddScaled(blend, math.Sqrt(sd), mat.Col(nil, c, d.Scores))
		}
	}
	fit, err := gp.Fit(context.Background(), gp.Data{X: x, Y: blend}, roughFit(x.Dims()))
	if err != nil {
		return nil, err
	}
	p := &pilot{hyper: fit.Hyperparameters}
	// Other observables have other means, which a trend at least as large as the amplitude absorbs.
	p.hyper.Trend = max(p.hyper.Trend, p.hyper.Amplitude)
	p.hyper.Noise = max(p.hyper.Noise, 1e-8*p.hyper.Trend)
	return p, p.condition(x)
}

// condition makes the rows of x the pilot's runs.
func (p *pilot) condition(x *mat.Dense) error {
	n, _ := x.Dims()
	p.x, p.blocks = x, make([]pilotBlock, (n+pilotBlockRuns-1)/pilotBlockRuns)
	for i := range n {
		b := &p.blocks[i%len(p.blocks)]
		b.runs = append(b.runs, i)
	}
	return parallel.Try(context.Background(), len(p.blocks), func(i int) error {
		b := &p.blocks[i]
		g, err := gp.New(roughKernel, gp.Data{X: rowsOf(x, b.runs), Y: make([]float64, len(b.runs))}, p.hyper)
		if err == nil {
			b.precision = g.Precision()
		}
		return err
	})
}

// nearest returns the places in the block of the count runs that are closest to
// the one at place i, in units of the pilot's lengths.
func (p *pilot) nearest(b pilotBlock, i, count int) []int {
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
func (b pilotBlock) weights(y *mat.Dense) *mat.Dense {
	own := rowsOf(y, b.runs)
	centreColumns(own)
	return linalg.Mul(b.precision, own)
}

// residuals returns each value of y less its prediction from the other runs.
func (p *pilot) residuals(y *mat.Dense) *mat.Dense {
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

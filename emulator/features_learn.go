package emulator

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// leadingComponents judge features by their marginal likelihood.
type leadingComponents struct {
	x    *mat.Dense
	data []gp.Data
	fits []gp.Fitted
}

// learnFeatures returns the features that make the leading components most probable.
func learnFeatures(ctx context.Context, r *Reduction, x *mat.Dense) features {
	n, d := x.Dims()
	if n < runsPerInputWarps*(d+2) {
		return features{}
	}
	rows := rng.New(0, "features").Perm(n)[:min(n, featureRuns)]
	slices.Sort(rows)
	l := &leadingComponents{x: linalg.PickRows(x, rows)}
	sample := arrays{scores: linalg.PickRows(r.scores, rows), scoreNoise: linalg.PickRows(r.scoreNoise, rows)}
	for c := range min(featureComponents, r.scores.RawMatrix().Cols) {
		l.data = append(l.data, sample.data(nil, c))
	}
	l.fits = make([]gp.Fitted, len(l.data))

	f := features{Warps: make([]warp, d)}
	for range warpRounds {
		if l.fit(ctx, f) != nil {
			return features{}
		}
		l.improveWarps(ctx, f)
		if f.warped() == 0 {
			f.Warps = nil
			break
		}
	}
	count := min(maxDirections, d/inputsPerDirection)
	if count == 0 || len(rows) < runsPerInputDirections*d || l.fit(ctx, f) != nil {
		return f
	}
	without := l.logLikelihood(f)
	with := features{f.Warps, l.directions(f, count)}
	if l.fit(ctx, with) == nil && l.logLikelihood(with) > without+float64(count*d) {
		return with
	}
	return f
}

// each calls use with every component's runs in terms of the features, on all cores.
func (l *leadingComponents) each(ctx context.Context, f features, use func(c int, data gp.Data) error) error {
	x := f.of(l.x)
	return parallel.Try(ctx, len(l.data), func(c int) error {
		data := l.data[c]
		data.X = x
		return use(c, data)
	})
}

// fit fits the hyperparameters roughly, from where they were.
func (l *leadingComponents) fit(ctx context.Context, f features) error {
	return l.each(ctx, f, func(c int, data gp.Data) (err error) {
		o := roughFit(data.X.Dims())
		if previous := l.fits[c].Hyperparameters; previous.Lengths != nil {
			previous.Lengths = append(previous.Lengths, o.Start.Lengths[len(previous.Lengths):]...)
			o.Start = &previous
		}
		l.fits[c], err = gp.Fit(ctx, data, o)
		return err
	})
}

func (l *leadingComponents) logLikelihood(f features) float64 {
	terms, x := make([]float64, len(l.data)), f.of(l.x)
	tolerance := roughFit(x.Dims()).Tolerance
	parallel.Each(len(terms), func(c int) {
		terms[c] = gp.LogLikelihood(roughKernel, gp.Data{X: x, Y: l.data[c].Y, Noise: l.data[c].Noise}, l.fits[c].Hyperparameters, tolerance)
	})
	return floats.Sum(terms)
}

// improveWarps takes one Newton step on each warp in turn, from finite differences.
func (l *leadingComponents) improveWarps(ctx context.Context, f features) {
	const probe, maxStep = 0.5, 2
	here := l.logLikelihood(f)
	for a, old := range f.Warps {
		if ctx.Err() != nil {
			return
		}
		gain := func(step float64) (gain, logLikelihood float64) {
			f.Warps[a] = old + warp(step)
			logLikelihood = l.logLikelihood(f)
			return logLikelihood - here - float64(f.Warps[a]*f.Warps[a]-old*old)/2, logLikelihood
		}
		up, _ := gain(probe)
		down, _ := gain(-probe)
		slope, curvature := (up-down)/(2*probe), max(1, -(up+down)/(probe*probe))
		if step := numeric.Clamp(slope/curvature, -maxStep, maxStep); step*slope > warpCost {
			if gained, logLikelihood := gain(step); gained > warpCost {
				here = logLikelihood
				continue
			}
		}
		f.Warps[a] = old
	}
}

// directions returns those along which the components' gradients vary most. This
// is the active subspace (Constantine 2015) of what a linear mean leaves.
func (l *leadingComponents) directions(f features, count int) (directions [][]float64) {
	n, d := l.x.Dims()
	gradients := mat.NewDense(len(l.data)*n, d, nil)
	err := l.each(context.Background(), f, func(c int, data gp.Data) error {
		g, err := gp.New(roughKernel, data, l.fits[c].Hyperparameters)
		if err == nil {
			own := linalg.RowRange(gradients, c*n, (c+1)*n)
			gp.Set{g}.Predict(Moments{MeanGrad: own}, data.X)
			centreColumns(own)
		}
		return err
	})
	var outer mat.SymDense
	var eigen mat.EigenSym
	if outer.SymOuterK(1, gradients.T()); err != nil || !eigen.Factorize(&outer, true) {
		return nil
	}
	for i := range count {
		directions = append(directions, mat.Col(nil, d-1-i, eigen.RawQ()))
	}
	return directions
}

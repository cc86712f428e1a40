package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

const (
	// Features are learned from the leading components, on a sample of the runs.
	teacherComponents = 4
	teacherRuns       = 640

	// Each warp has a standard normal prior, and moves only for a gain in log
	// probability of warpCost, the price that Akaike puts on a parameter.
	warpRounds = 2
	warpCost   = 1
	// A direction is a parameter per input, so directions need many runs.
	maxDirections          = 4
	inputsPerDirection     = 3
	runsPerInputWarps      = 5
	runsPerInputDirections = 15
)

// teachers are the leading components, whose marginal likelihood judges features.
type teachers struct {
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
	rows := rng.New(0, "features").Perm(n)[:min(n, teacherRuns)]
	slices.Sort(rows)
	t := &teachers{x: rowsOf(x, rows)}
	sample := arrays{scores: rowsOf(r.scores, rows), scoreNoise: rowsOf(r.scoreNoise, rows)}
	for c := range min(teacherComponents, r.scores.RawMatrix().Cols) {
		t.data = append(t.data, sample.data(nil, c))
	}
	t.fits = make([]gp.Fitted, len(t.data))

	f := features{Warps: make([]warp, d)}
	for range warpRounds {
		if t.fit(ctx, f) != nil {
			return features{}
		}
		t.improveWarps(ctx, f)
		if f.warped() == 0 {
			f.Warps = nil
			break
		}
	}
	count := min(maxDirections, d/inputsPerDirection)
	if count == 0 || len(rows) < runsPerInputDirections*d || t.fit(ctx, f) != nil {
		return f
	}
	without := t.logLikelihood(f)
	with := features{f.Warps, t.directions(f, count)}
	if t.fit(ctx, with) == nil && t.logLikelihood(with) > without+float64(count*d) {
		return with
	}
	return f
}

// each calls use with every teacher's runs in terms of the features, on all cores.
func (t *teachers) each(ctx context.Context, f features, use func(c int, data gp.Data) error) error {
	x := f.of(t.x)
	return parallel.Try(ctx, len(t.data), func(c int) error {
		data := t.data[c]
		data.X = x
		return use(c, data)
	})
}

// fit fits the hyperparameters roughly, from where they were.
func (t *teachers) fit(ctx context.Context, f features) error {
	return t.each(ctx, f, func(c int, data gp.Data) (err error) {
		o := roughFit(data.X.Dims())
		if previous := t.fits[c].Hyperparameters; previous.Lengths != nil {
			previous.Lengths = append(previous.Lengths, o.Start.Lengths[len(previous.Lengths):]...)
			o.Start = &previous
		}
		t.fits[c], err = gp.Fit(ctx, data, o)
		return err
	})
}

// withProcesses calls use with each teacher conditioned under the features.
func (t *teachers) withProcesses(f features, use func(c int, g *gp.GP, x *mat.Dense)) error {
	return t.each(context.Background(), f, func(c int, data gp.Data) error {
		g, err := gp.New(roughKernel, data, t.fits[c].Hyperparameters)
		if err == nil {
			use(c, g, data.X)
		}
		return err
	})
}

func (t *teachers) logLikelihood(f features) float64 {
	terms := make([]float64, len(t.data))
	if t.withProcesses(f, func(c int, g *gp.GP, _ *mat.Dense) { terms[c] = g.LogLikelihood() }) != nil {
		return math.Inf(-1)
	}
	return floats.Sum(terms)
}

// improveWarps takes one Newton step on each warp in turn, from finite differences.
func (t *teachers) improveWarps(ctx context.Context, f features) {
	const probe, maxStep = 0.5, 2
	here := t.logLikelihood(f)
	for a, old := range f.Warps {
		if ctx.Err() != nil {
			return
		}
		gain := func(step float64) (gain, logLikelihood float64) {
			f.Warps[a] = old + warp(step)
			logLikelihood = t.logLikelihood(f)
			return logLikelihood - here - float64(f.Warps[a]*f.Warps[a]-old*old)/2, logLikelihood
		}
		up, _ := gain(probe)
		down, _ := gain(-probe)
		slope, curvature := (up-down)/(2*probe), max(1, -(up+down)/(probe*probe))
		if step := max(-maxStep, min(maxStep, slope/curvature)); step*slope > warpCost {
			if gained, logLikelihood := gain(step); gained > warpCost {
				here = logLikelihood
				continue
			}
		}
		f.Warps[a] = old
	}
}

// directions returns those along which the teachers' gradients vary most. This
// is the active subspace (Constantine 2015) of what a linear mean leaves.
func (t *teachers) directions(f features, count int) (directions [][]float64) {
	n, d := t.x.Dims()
	gradients := mat.NewDense(len(t.data)*n, d, nil)
	err := t.withProcesses(f, func(c int, g *gp.GP, x *mat.Dense) {
		own := gradients.Slice(c*n, (c+1)*n, 0, d).(*mat.Dense)
		gp.Set{g}.Predict(Moments{MeanGrad: own}, x)
		centreColumns(own)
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

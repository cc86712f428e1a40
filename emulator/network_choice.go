package emulator

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/pca"
)

// triesNetworks reports whether the options leave the family open, or ask for networks.
// A preset or a count of components asks for the PCA.
func (o Options) triesNetworks() bool {
	return o.Family == networkName || o.Family == "" && !o.textbook() && o.Components == 0 && o.Variance == 0
}

// contest compares networks with the PCA and processes of a trained model.
type contest struct {
	runs    Runs
	options Options
	pca     *Model
	// usual is the training set of that model, without its outliers.
	usual *trainingSet
}

// withNetworks returns m, or the model in which networks take the curves that they predict clearly better.
func withNetworks(ctx context.Context, runs Runs, o Options, m *Model) (*Model, error) {
	k := contest{runs: runs, options: o, pca: m}
	forced := k.options.Family == networkName
	found := slices.DeleteFunc(curve.Find(lists.Map(runs.Observables, func(name string) string { return cmp.Or(runs.Points[name], name) })),
		func(p curve.Points) bool { return len(p.X) < minCurvePoints })
	small := len(runs.Space) <= maxNetworkParameters && m.info.Runs >= minFoldedRuns
	if !forced && (len(found) == 0 || !small || !k.options.triesNetworks()) {
		return m, nil
	}
	var err error
	if k.usual, err = k.trainingSet(m.info.WildRuns); err != nil {
		return nil, err
	}
	f, winners, err := k.fit(ctx, k.usual, k.candidates(found, forced))
	if err != nil {
		return nil, err
	}
	switch {
	case winners == nil && forced:
		return nil, fault.Setting("emulator.family", "no curve of %d or more points varies between the runs", minCurvePoints).
			WithFix("Name a curve's points as in velocity[1.5], or give the data the columns group and x. Or leave the key out.")
	case winners == nil:
		return m, nil
	}
	return k.combine(ctx, f, winners)
}

func (k *contest) trainingSet(outliers []int) (*trainingSet, error) {
	t, err := newTrainingSet(k.runs, k.options)
	if err == nil {
		t.drop(outliers)
	}
	return t, err
}

// candidates returns the curves that are worth a network.
func (k *contest) candidates(found []curve.Points, forced bool) (candidates []*curveTable) {
	var predicted *mat.Dense
	for _, p := range found {
		c := &curveTable{group: p.Group}
		c.places, c.x = p.Grid().Unit()
		c.transform = k.commonTransform(c.places)
		if c = c.at(k.usual); !(c.variance() > 0) || !forced && !c.moves() {
			continue
		}
		if predicted == nil {
			predicted = k.pca.basis.invert(k.pca.family.leftOut()).Mean
		}
		var misses mat.Dense
		misses.Apply(func(i, a int, _ float64) float64 {
			y := k.usual.y.At(i, c.places[a])
			return (y - predicted.At(i, c.places[a])) * c.transform.Slope(y) / c.scale
		}, c.y)
		if rival := meanOf(squared(&misses)) - meanOf(c.noise); forced || rival > goodError*goodError*c.variance() {
			c.rival, candidates = rival*c.scale*c.scale, append(candidates, c)
		}
	}
	if !forced && len(candidates) > maxNetworks {
		lists.SortBy(candidates, func(c *curveTable) float64 { return -c.rival / (c.scale * c.scale * c.variance()) })
		candidates = candidates[:maxNetworks]
	}
	return candidates
}

// commonTransform returns the transform of most of a curve's points, if all its values allow it.
// A network can follow a curve down to zero, so it needs no transform against the data's veto.
func (k *contest) commonTransform(places []int) Transform {
	if slices.ContainsFunc(k.pca.reduction.about.Overruled, func(j int) bool { return slices.Contains(places, j) }) {
		return Identity
	}
	transforms, counts := lists.Pick(k.pca.Basis().Transforms, places), map[Transform]int{}
	for _, t := range transforms {
		if counts[t]++; 2*counts[t] > len(places) && floats.Min(lists.Pick(k.pca.Basis().Low, places)) > 0 {
			return t
		}
	}
	return Identity
}

// moves reports whether the curve has structure that a few fixed shapes leave out, as it has
// if a feature moves. That is the covariance of neighbouring points beyond the leading
// principal components, to which independent noise adds nothing. A feature as narrow as the grid
// looks like such noise, and shows by its size alone. The median run decides, so that spikes do not.
func (c *curveTable) moves() bool {
	y := numeric.SpacedRows(c.y, min(movingRuns, linalg.Rows(c.y)))
	d, err := pca.Decompose(y, slices.Repeat([]float64{1}, len(c.x)))
	if err != nil || len(d.SD) <= fixedShapes {
		return false
	}
	rest := linalg.Mul(linalg.View(d.Scores, 0, linalg.Rows(y), fixedShapes, len(d.SD)), d.Vectors(fixedShapes, len(d.SD)))
	covariance := func(lag int) float64 {
		return numeric.Median(lists.Generate(linalg.Rows(rest), func(i int) float64 {
			row := rest.RawRowView(i)
			return floats.Dot(row[lag:], row[:len(row)-lag]) / float64(len(row))
		}))
	}
	return covariance(1) > movingShare*c.variance() || covariance(0)-meanOf(c.noise) > unresolvedShare*c.variance()
}

// fit trains a network for each curve, and returns those that win.
func (k *contest) fit(ctx context.Context, t *trainingSet, curves []*curveTable) (f *networks, fits []*curveFit, err error) {
	f = &networks{x: t.x}
	if len(curves) == 0 {
		return f, nil, nil
	}
	if f.inputs, err = compileInputs(k.runs.Space, k.options); err != nil {
		return nil, nil, err
	}
	if f.distance, err = newDistance(t.x); err != nil {
		return nil, nil, err
	}
	for _, c := range curves {
		limit := math.Inf(1)
		if k.options.Family != networkName {
			limit = meanOf(c.noise) + networkMargin*networkMargin*c.rival/(c.scale*c.scale)
		}
		if fit := fitCurve(ctx, c, t.x, f.distance, max(minNodeLimit, maxNodes/len(curves)), limit); fit != nil && fit.meanSquare < limit {
			fits = append(fits, fit)
		}
	}
	return f, fits, ctx.Err()
}

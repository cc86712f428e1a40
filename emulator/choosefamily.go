package emulator

import (
	"cmp"
	"context"
	"maps"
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

// CurvePoints returns the value of [Runs.Points] for measurements that give a group and an x for
// observables with plain names. It leaves out the groups that could not have a network:
// those that are short, or that have an unknown x, or no one-to-one x.
func CurvePoints(observables, groups []string, x []float64) (points map[string]string) {
	members := map[string]map[string]float64{}
	for i, name := range observables[:min(len(observables), len(x))] {
		group := "data"
		if groups != nil {
			group = cmp.Or(groups[i], group)
		}
		if members[group] == nil {
			members[group] = map[string]float64{}
		}
		earlier, seen := members[group][name]
		if _, _, named := curve.Parse(name); seen && earlier != x[i] {
			members[group][name] = math.NaN()
		} else if !named {
			members[group][name] = x[i]
		}
	}
	for group, own := range members {
		xs := slices.Compact(slices.Sorted(maps.Values(own)))
		if len(xs) < max(len(own), minCurvePoints) || slices.ContainsFunc(xs, numeric.NotFinite) {
			continue
		}
		if points == nil {
			points = map[string]string{}
		}
		for name, x := range own {
			points[name] = curve.Name(group, x)
		}
	}
	return points
}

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

// unexplained returns the PCA's outliers that a network does not predict either. The
// others only had a feature at a place where no other run had it.
func (k *contest) unexplained(f *networks, winners []*curveFit) []int {
	return slices.DeleteFunc(slices.Clone(k.pca.info.WildRuns), func(run int) bool {
		x := f.inputs.of(k.runs.Space.ToUnit(linalg.PickRows(k.runs.X, []int{run})))
		return !slices.ContainsFunc(winners, func(fit *curveFit) bool {
			y := lists.Map(fit.places, func(j int) float64 { return (fit.transform.Apply(k.runs.Y.At(run, j)) - fit.offset) / fit.scale })
			miss := meanSquareGap(mat.NewDense(1, len(y), y), curvesAt(fit.network.Weights, x, fit.x))
			return !(miss < outlierResiduals*outlierResiduals*fit.meanSquare)
		})
	})
}

// combine makes the model of the winning networks, and of a new PCA of the other observables.
func (k *contest) combine(ctx context.Context, f *networks, winners []*curveFit) (*Model, error) {
	plain, transforms := k.options, slices.Clone(k.pca.Basis().Transforms)
	plain.Family = pcaGPName
	taken := make([]bool, len(transforms))
	for _, fit := range winners {
		for _, j := range fit.places {
			taken[j], transforms[j] = true, fit.transform
		}
	}
	others := slices.DeleteFunc(lists.Indices(len(taken)), func(j int) bool { return taken[j] || k.pca.reduction.columns.At(spreadRow, j) == 0 })
	otherRuns, outliers := k.runs.only(others), k.unexplained(f, winners)
	var screening Screening
	var err error
	if len(others) > 0 {
		if screening, err = Screen(ctx, otherRuns, plain); err != nil {
			return nil, err
		}
		outliers = append(outliers, screening.Outliers...)
	}
	outliers = slices.DeleteFunc(slices.Clone(k.pca.info.WildRuns), func(run int) bool { return !slices.Contains(outliers, run) })
	if len(outliers) < len(k.pca.info.WildRuns) {
		t, err := k.trainingSet(outliers)
		if err != nil {
			return nil, err
		}
		before := len(winners)
		f, winners, err = k.fit(ctx, t, lists.Map(winners, func(fit *curveFit) *curveTable { return fit.at(t) }))
		if err != nil || len(winners) < before {
			return k.pca, err
		}
	}
	r, err := k.reduction(ctx, transforms, outliers)
	if err != nil {
		return nil, err
	}
	if len(others) > 0 {
		screening.Transforms, screening.Outliers = lists.Pick(transforms, others), outliers
		rest, err := screening.Reduce(ctx, otherRuns, plain)
		if err == nil {
			f.rest, err = Train(ctx, otherRuns, rest, plain, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	f.assemble(r, winners, others)
	info := f.describe(r.about.Info, winners)
	info.ThresholdRuns = screening.BeyondThreshold // on a curve, such runs had the feature at a place of their own
	return newModel(f, r.pooled(winners), k.pca.options, info), nil
}

// reduction returns the PCA's, or a new one if the transforms or the outliers have changed.
func (k *contest) reduction(ctx context.Context, transforms []Transform, outliers []int) (*Reduction, error) {
	if slices.Equal(transforms, k.pca.Basis().Transforms) && slices.Equal(outliers, k.pca.info.WildRuns) {
		return k.pca.reduction, nil
	}
	s, err := Screen(ctx, k.runs, k.options)
	if err != nil {
		return nil, err
	}
	s.Transforms, s.Outliers = transforms, outliers
	return s.Reduce(ctx, k.runs, k.options)
}

// only returns the runs of some observables. A run that has failed in any other still has.
func (r Runs) only(places []int) Runs {
	if len(places) == 0 {
		return Runs{}
	}
	some, _ := r.columns(r.Space, lists.Pick(r.Observables, places)) // a copy, since they are not all
	_, failed := r.split()
	for _, i := range failed {
		some.Y.Set(i, 0, math.NaN())
	}
	return some
}

// pooled returns the reduction with a floor on the spread at the points of the curves.
// Far from a feature the runs may agree to many digits, and no error is small beside that.
func (r Reduction) pooled(fits []*curveFit) *Reduction {
	r.columns = mat.DenseCopyOf(r.columns)
	rows := [][]float64{r.columns.RawRowView(spreadRow)}
	if r.keptSpread != nil {
		r.keptSpread = mat.DenseCopyOf(r.keptSpread)
		rows = append(rows, r.keptSpread.RawRowView(0))
	}
	for _, fit := range fits {
		floor := spreadFloor * math.Sqrt(fit.variance()) * fit.scale
		for _, j := range fit.places {
			for _, spreads := range rows {
				spreads[j] = max(spreads[j], floor/fit.transform.Slope(r.columns.At(highRow, j)))
			}
		}
	}
	return &r
}

// assemble joins the bases of the curves and of the other observables. One that is in neither is constant.
func (f *networks) assemble(r *Reduction, fits []*curveFit, others []int) {
	m := len(r.about.Observables)
	f.basis = r.emptyBasis()
	b := &f.basis
	b.Centre, b.Residual = slices.Clone(r.columns.RawRowView(centreRow)), make([]float64, m)
	spread := func(a *mat.Dense, places []int, scale float64) [][]float64 {
		return lists.Generate(linalg.Rows(a), func(c int) []float64 {
			row := make([]float64, m)
			for i, j := range places {
				row[j] = scale * a.At(c, i)
			}
			return row
		})
	}
	var vectors [][]float64
	if f.rest != nil {
		rest := f.rest.Basis()
		if vectors = spread(rest.Vectors, others, 1); rest.Dropped != nil {
			b.Dropped = linalg.Stack(spread(rest.Dropped, others, 1))
		}
		for i, j := range others {
			b.Centre[j], b.Residual[j] = rest.Centre[i], rest.Residual[i]
		}
	}
	for _, fit := range fits {
		vectors = append(vectors, spread(fit.vectors, fit.places, fit.scale)...)
		for i, j := range fit.places {
			b.Centre[j], b.Residual[j] = fit.offset+fit.scale*fit.centre[i], fit.scale*fit.scale*fit.residual[i]
		}
		f.curves, f.means, f.variances = append(f.curves, fit.network), linalg.Beside(f.means, fit.means), linalg.Beside(f.variances, fit.variances)
	}
	b.Vectors = linalg.Stack(vectors)
	f.findAliases(r)
}

// describe completes the reduction's info.
func (f *networks) describe(info Info, fits []*curveFit) Info {
	info.Family, info.Components, info.Explained, info.DroppedInflation = networkName, linalg.Rows(f.basis.Vectors), nil, 1
	for _, c := range fits {
		percent := func(meanSquare float64) float64 { return 100 * math.Sqrt(max(0, meanSquare)/c.variance()) }
		info.choose("%s: a network of the parameters and x, at %d nodes; its cross-validated error is %.2g%% of the curve's spread, and the PCA's %.2g%%",
			c.group, len(c.network.Nodes), percent(c.meanSquare-meanOf(c.noise)), percent(c.rival/(c.scale*c.scale)))
	}
	if f.rest != nil {
		rest := f.rest.info
		info.Explained, info.Processes, info.DroppedInflation = rest.Explained, rest.Processes, rest.DroppedInflation
		for _, choice := range rest.Choices[len(f.rest.reduction.about.Info.Choices):] {
			info.choose("other observables: %s", choice)
		}
	}
	return info
}

package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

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
	r = r.pooled(winners)
	f.assemble(r, winners, others)
	info := f.describe(r.about.Info, winners)
	info.ThresholdRuns = screening.BeyondThreshold // on a curve, such runs had the feature at a place of their own
	return newModel(f, r, k.pca.options, info), nil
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

// pooled returns the reduction with each curve's points judged together, as a network learns them.
// Their spread has a floor, since far from a feature the runs may agree to many digits. Their extremes
// are the whole curve's, since a narrow peak may be at a point where no run had it.
func (r Reduction) pooled(fits []*curveFit) *Reduction {
	r.columns = mat.DenseCopyOf(r.columns)
	rows := [][]float64{r.columns.RawRowView(spreadRow)}
	if r.keptSpread != nil {
		r.keptSpread = mat.DenseCopyOf(r.keptSpread)
		rows = append(rows, r.keptSpread.RawRowView(0))
	}
	lows, highs := r.columns.RawRowView(lowRow), r.columns.RawRowView(highRow)
	for _, fit := range fits {
		floor := spreadFloor * math.Sqrt(fit.variance()) * fit.scale
		low, high := slices.Min(lists.Pick(lows, fit.places)), slices.Max(lists.Pick(highs, fit.places))
		for _, j := range fit.places {
			for _, spreads := range rows {
				spreads[j] = max(spreads[j], floor/fit.transform.Slope(highs[j]))
			}
			lows[j], highs[j] = low, high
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

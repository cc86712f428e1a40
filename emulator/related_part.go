package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// target is a level that is to learn from lower ones.
type target struct {
	level
	options Options
	used    Runs       // the runs of its own emulator, with their errors repaired
	unit    *mat.Dense // their points
	varying []int      // the observables that are no constants
}

func newTarget(l level, o Options) *target {
	t := &target{level: l, options: o, used: l.runs.subset(l.model.reduction.about.Used)}
	t.unit = t.runs.Space.ToUnit(t.used.X)
	for j, sd := range spreads(t.used.Y) {
		if sd > 0 {
			t.varying = append(t.varying, j)
		}
	}
	return t
}

func (t *target) count() int { return linalg.Rows(t.unit) }

// part emulates some of a target's observables, in transformed units, as
//
//	y(x) = ρ ∘ r(x) + w·δ₁(x) + (1 − w)·δ₂(x),
//
// where r is the emulator of a relative, if there is one. The factors ρ and δ₁ come from a
// [pooled] regression, which needs few runs. δ₂ is an ordinary emulator of y − ρ ∘ r, which makes more of many.
type part struct {
	relative   *level
	columns    []int
	transforms []Transform
	paired     int
	// ratio is its error over that without the relative.
	ratio float64

	// Its share of a [Basis], over its own columns.
	blocks           []block
	vectors, dropped [][]float64
	centre, residual []float64
	// The runs' values with the variances of their noise, and their leave-one-out predictions.
	values, noise, means, variances *mat.Dense
}

// try fits those of the columns that a relative can serve, and compares with a fit without it. It returns nil if there are none.
func (t *target) try(ctx context.Context, relative *level, columns []int) (*part, error) {
	if !lists.ContainsAll(t.runs.Space.Names(), relative.runs.Space.Names()) {
		return nil, nil
	}
	places, theirs := lists.Places(relative.runs.Observables), relative.model.basis.Transforms
	columns = slices.DeleteFunc(slices.Clone(columns), func(j int) bool {
		k, found := places[t.runs.Observables[j]]
		return !found || theirs[k] != Identity && t.model.basis.Low[j] <= 0
	})
	if len(columns) == 0 {
		return nil, nil
	}
	p, err := t.fit(ctx, relative, columns, lists.Map(columns, func(j int) Transform { return theirs[places[t.runs.Observables[j]]] }))
	if err != nil {
		return nil, err
	}
	alone, err := t.logErrorAlone(columns)
	if err != nil {
		return nil, err
	}
	with := logError(p.values, p.noise, p.means, p.variances) - t.logSlope(columns, p.transforms)
	p.ratio = math.Exp(numeric.Clamp(with-alone, -maxLogRatio, maxLogRatio))
	return p, nil
}

// logErrorAlone returns the log of the least error that the methods of a part reach without a relative.
func (t *target) logErrorAlone(columns []int) (float64, error) {
	transforms := lists.Pick(t.model.basis.Transforms, columns)
	y, noise := t.transformed(columns, transforms)
	least := math.Inf(1)
	if t.count() <= maxPooledRuns {
		regression, err := newPooled(pooledRuns{unit: t.unit, y: y, noise: noise})
		if err != nil {
			return 0, err
		}
		least = logError(y, noise, regression.leftOut(y), regression.leftOutVariances())
	}
	if t.count() >= minFoldedRuns {
		means, variances := t.model.family.leftOut()
		least = min(least, logError(y, noise, linalg.PickColumns(means, columns), linalg.PickColumns(variances, columns)))
	}
	return least - t.logSlope(columns, transforms), nil
}

// logSlope is the mean of ln g′(y), which makes errors under different transforms comparable (Box and Cox).
func (t *target) logSlope(columns []int, transforms []Transform) (mean float64) {
	for k, j := range columns {
		for i := range t.count() {
			mean += math.Log(transforms[k].Slope(t.used.Y.At(i, j))) / float64(t.count()*len(columns))
		}
	}
	return mean
}

// transformed returns some columns of the runs, and the variances of their declared noise.
func (t *target) transformed(columns []int, transforms []Transform) (values, noise *mat.Dense) {
	return t.used.transformed(t.options, columns, transforms)
}

func (r Runs) transformed(o Options, columns []int, transforms []Transform) (values, noise *mat.Dense) {
	sds := mat.NewDense(linalg.Rows(r.Y), len(columns), nil)
	if r.Errors != nil && o.filled().Noise == "per-run" {
		sds = linalg.PickColumns(r.Errors, columns)
		repairErrors(sds)
	}
	values, sds = transformed(transforms, linalg.PickColumns(r.Y, columns), sds)
	return values, squared(sds)
}

// fit makes the part of some columns. The relative may be nil.
func (t *target) fit(ctx context.Context, relative *level, columns []int, transforms []Transform) (*part, error) {
	y, noise := t.transformed(columns, transforms)
	n, m := y.Dims()
	p := &part{relative: relative, columns: columns, transforms: transforms, values: y, noise: noise, centre: make([]float64, m), residual: make([]float64, m)}
	ways, g := []pooledRuns{{unit: t.unit, y: y, noise: noise}}, (*guide)(nil)
	if relative != nil {
		g = t.newGuide(relative, columns)
		ways = g.ways(ways[0])
	}
	// Of the ways to take the relative, the better one leaves the less scatter.
	var first *pooled
	var runs pooledRuns
	for _, way := range ways {
		regression, err := newPooled(way.thinned(maxPooledRuns))
		if err != nil {
			return nil, err
		}
		if first == nil || logSize(squared(regression.misses)) < logSize(squared(first.misses)) {
			first, runs = regression, way
		}
	}
	left, known := runs.remainder(first.factors)
	second := t.emulateRemainder(ctx, columns, left, known)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	weight := 1.0
	if second != nil {
		p.means, p.variances = second.atRuns(t.used.X, lists.Indices(n))
		weight = 0
	}
	if second == nil && n > maxPooledRuns { // nothing is left, but for constants
		p.means, p.variances, p.centre, weight = left, mat.NewDense(n, m, nil), linalg.ColumnMeans(left), 0
	} else if n <= maxPooledRuns {
		means, variances := first.leftOut(left), first.leftOutVariances()
		if second != nil {
			weight = blendWeight(logError(left, known, means, variances), logError(left, known, p.means, p.variances))
			means, variances = blend(weight, means, p.means), blend(weight, variances, p.variances)
		}
		p.means, p.variances = means, variances
	}

	if relative != nil {
		p.paired = runs.paired
		g.addTo(p, first, weight)
	}
	if weight > 0 {
		model, basis, err := first.model(t.runs.Space)
		if err != nil {
			return nil, err
		}
		p.add(block{model: model, Level: t.number, Weight: weight}, basis)
	}
	if second != nil && weight < 1 {
		p.add(block{model: second, Level: t.number, Weight: 1 - weight}, second.Basis())
	}
	return p, nil
}

// emulateRemainder returns the ordinary emulator of what the factors leave, whose noise has the known
// variances. It is nil if the runs are too few for one, or if nothing is left.
func (t *target) emulateRemainder(ctx context.Context, columns []int, left, known *mat.Dense) *Model {
	if t.count() < minFoldedRuns {
		return nil
	}
	runs := Runs{Space: t.runs.Space, Observables: lists.Pick(t.runs.Observables, columns), X: t.used.X, Y: left, Points: t.runs.Points}
	if mat.Max(known) > 0 {
		typical := linalg.ColumnMeans(known)
		runs.Errors = new(mat.Dense)
		runs.Errors.Apply(func(_, j int, v float64) float64 { return math.Sqrt(max(v, pairedNoise*typical[j])) }, known)
	}
	o := t.options.forRelative(runs.Space)
	o.Transform = "none"
	model, err := Fit(ctx, runs, o, nil, nil)
	if err != nil {
		return nil
	}
	return model
}

// blendWeight returns the weight of the first of two predictions, given the logs of their errors. They count
// equally unless one is clearly the better, since weights that follow a few runs predict worse than equal ones.
func blendWeight(first, second float64) float64 {
	gap := first - second
	switch weight := 1 / (1 + math.Exp(blendSharpness*(gap-numeric.Clamp(gap, -likeErrors, likeErrors)))); {
	case weight < negligibleWeight:
		return 0
	case weight < 1-negligibleWeight:
		return weight
	}
	return 1
}

// add takes in a block whose components have the given basis. Its weight applies to its mean and its variance alike.
func (p *part) add(b block, basis *Basis) {
	p.blocks, p.vectors = append(p.blocks, b), append(p.vectors, linalg.RowViews(basis.Vectors)...)
	for _, row := range linalg.RowViews(basis.Dropped) {
		p.dropped = append(p.dropped, floats.ScaleTo(make([]float64, len(row)), math.Sqrt(b.Weight), row))
	}
	floats.AddScaled(p.centre, b.Weight, basis.Centre)
	floats.AddScaled(p.residual, b.Weight, basis.Residual)
}

// logError returns the [logSize] of leave-one-out errors, or of the stated ones if those are larger. Leaving out one
// of a few runs flatters a model whose basis that run helped to choose, and the stated variance allows for that.
func logError(values, noise, means, variances *mat.Dense) float64 {
	var misses, stated mat.Dense
	misses.Sub(values, means)
	stated.Add(noise, variances)
	return max(logSize(squared(&misses)), logSize(&stated))
}

// logSize returns the mean over the columns of ln(root mean square), given the squares.
func logSize(squares *mat.Dense) float64 {
	return stat.Mean(lists.Map(linalg.ColumnMeans(squares), func(v float64) float64 { return math.Log(v + math.SmallestNonzeroFloat64) }), nil) / 2
}

// blend returns weight·a + (1 − weight)·b.
func blend(weight float64, a, b *mat.Dense) *mat.Dense {
	var blended mat.Dense
	blended.Apply(func(i, j int, v float64) float64 { return weight*v + (1-weight)*b.At(i, j) }, a)
	return &blended
}

package emulator

import (
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/network"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// curveTable is one curve of the runs, with a column for each point in the order of x.
type curveTable struct {
	group     string
	places    []int     // among the observables
	x         []float64 // within [0, 1]
	transform Transform
	// y has (g(value) − offset)/scale, of mean 0 and variance 1 over the whole table.
	// noise has the declared variances in those units, or zeros.
	y, noise      *mat.Dense
	offset, scale float64
	// rival is the PCA's mean squared error on g(value) in cross-validation, beyond declared noise.
	rival float64
}

// at returns the same curve with the values of some rows of the runs.
func (c curveTable) at(t *trainingSet) *curveTable {

	c.y, c.noise = transformed(slices.Repeat([]Transform{c.transform}, len(c.x)), linalg.PickColumns(t.y, c.places), linalg.PickColumns(t.errors, c.places))
	if c.noise == nil {
		c.noise = mat.NewDense(len(t.runs), len(c.x), nil)
	}
	values := c.y.RawMatrix().Data
	c.offset, c.scale = stat.MeanStdDev(values, nil)
	floats.AddConst(-c.offset, values)
	floats.Scale(1/c.scale, values)
	floats.Scale(1/c.scale, c.noise.RawMatrix().Data)
	c.noise = squared(c.noise)
	return &c
}

// variance returns that between the runs, averaged over the points.
func (c *curveTable) variance() float64 {
	return stat.Mean(perColumn(c.y, func(_ int, column []float64) float64 { return stat.PopVariance(column, nil) }), nil)
}

// samples takes some points of each of the rows: half evenly, and half by how far the curve rises or falls there.
func (c *curveTable) samples(inputs *mat.Dense, rows []int) (s network.Samples) {
	random, m, typical := rng.New(0, "curve samples"), len(c.x), meanOf(c.noise)
	cumulative, perRun := make([]float64, m), min(m, max(minSamplesPerRun, wantedSamples/linalg.Rows(c.y)))
	for _, i := range rows {
		y := c.y.RawRowView(i)
		for j := range y {
			cumulative[j] = math.Abs(y[min(j+1, m-1)]-y[j]) + math.Abs(y[j]-y[max(j-1, 0)])
		}
		if floats.AddConst(stat.Mean(cumulative, nil), cumulative); m <= perRun || cumulative[0] == 0 {
			cumulative = slices.Repeat([]float64{1}, m)
		}
		floats.CumSum(cumulative, cumulative)
		phase := random.Float64()
		for a := range perRun {
			j, weight := min(m-1, sort.SearchFloat64s(cumulative, (float64(a)+phase)/float64(perRun)*cumulative[m-1])), 1.0
			if typical > 0 {
				weight = math.Sqrt(2 * typical / (typical + c.noise.At(i, j)))
			}
			s.Inputs, s.Targets, s.Weights = appendSample(s.Inputs, inputs.RawRowView(i), c.x[j]), append(s.Targets, y[j]), append(s.Weights, weight)
		}
	}
	return s
}

// curveFit is a trained [curveNetwork], with its part of the basis in the units of the curve's y.
type curveFit struct {
	*curveTable
	network          *curveNetwork
	centre, residual []float64
	vectors          *mat.Dense
	// means and variances are the cross-validated components, and meanSquare the error of the curves that they give.
	means, variances *mat.Dense
	meanSquare       float64
}

// train fits a network to some rows of the runs, in rounds, while that lowers the error. It returns that error too.
func (c *curveTable) train(ctx context.Context, start network.Network, inputs *mat.Dense, rows []int) (network.Network, float64) {
	fit := network.NewFit(start, c.samples(inputs, rows))
	for round, enough := 0, finestError*math.Sqrt(c.variance()); round < maxRounds && fit.RMS() > enough; round++ {
		before := fit.RMS()
		if fit.Improve(ctx, iterationsPerRound); round+1 >= minRounds && !(fit.RMS() < (1-leastProgress)*before) {
			break
		}
	}
	return fit.Network, fit.RMS()
}

// fitCurve trains a network with at most so many nodes. It returns nil if that fails, or as soon
// as the mean squared error of cross-validation is sure to exceed the limit.
//
// Each fold starts afresh, since a network that has seen a run remembers where its feature was.
// The final network goes on from the best of them.
func fitCurve(ctx context.Context, c *curveTable, inputs *mat.Dense, g *distance, maxNodes int, limit float64) *curveFit {
	n, d := inputs.Dims()
	scales := append([]float64{1}, slices.Repeat([]float64{0.5}, 2*d)...)
	var byFold []network.Network
	var fitted []float64
	unseen, start := 0.0, network.New(scales, rng.New(0, "network"))
	for fold := range min(n, networkFolds) {
		kept, held := splitFold(n, fold, networkFolds)
		trained, rms := c.train(ctx, start, inputs, kept)
		byFold, fitted = append(byFold, trained), append(fitted, rms)
		unseen += meanSquareGap(linalg.PickRows(c.y, held), curvesAt(trained, linalg.PickRows(inputs, held), c.x)) * float64(len(held)) / float64(n)
		if !(unseen < limit) || ctx.Err() != nil {
			return nil
		}
	}
	final, _ := c.train(ctx, byFold[floats.MinIdx(fitted)], inputs, lists.Indices(n))
	// Declared noise hides an error below a tenth of it.
	noise := meanOf(c.noise)
	own := max(meanSquareGap(c.y, curvesAt(final, inputs, c.x))-noise, noise/100)
	f := &curveFit{curveTable: c, network: &curveNetwork{Group: c.group, Weights: final}}
	f.network.AtRuns = numeric.Clamp(own/max(own, unseen-noise), minAtRuns, maxAtRuns)
	if !numeric.Finite(f.network.AtRuns) || !f.interpolate(inputs, truncationShare*own, maxNodes) {
		return nil
	}
	atNodes := mat.NewDense(n, len(f.network.Nodes), nil)
	for i := range n {
		atNodes.SetRow(i, curvesAt(byFold[i%networkFolds], linalg.PickRows(inputs, []int{i}), f.network.Nodes).RawRowView(0))
	}
	if !f.modelError(atNodes, g.leftOut) {
		return nil
	}
	return f
}

// curvesAt returns the network's curve for each row of the inputs.
func curvesAt(n network.Network, inputs *mat.Dense, xs []float64) *mat.Dense {
	values := mat.NewDense(linalg.Rows(inputs), len(xs), nil)
	parallel.Chunks(linalg.Rows(inputs), pointsPerTask, func(from, to int) {
		var s curveScratch
		for i := from; i < to; i++ {
			s.samples = samplesAlong(s.samples, inputs.RawRowView(i), xs)
			n.Forward(&s.pass, s.samples)
			values.SetRow(i, s.pass.Values)
		}
	})
	return values
}

func meanSquareGap(a, b *mat.Dense) float64 {
	values := a.RawMatrix().Data
	return math.Pow(floats.Distance(values, b.RawMatrix().Data, 2), 2) / float64(len(values))
}

// interpolate chooses the nodes, and the basis that gives the other points from them, to a mean
// squared tolerance. The nodes are the pivots of a Cholesky factor of the covariance of many
// of the network's curves. So the basis also has features at places where no run had one.
func (f *curveFit) interpolate(inputs *mat.Dense, tolerance float64, maxNodes int) bool {
	n, d := inputs.Dims()
	random, probes := rng.New(0, "curve probes"), mat.NewDense(probesPerNode*maxNodes, d, nil)
	for a := range d {
		column := mat.Col(nil, a, inputs)
		// The arcsine distribution favours the corners of the box, where the extreme curves are.
		margin := 1 / float64(n)
		low, high := min(0, floats.Min(column)), max(1, floats.Max(column))
		for i := range linalg.Rows(probes) {
			probes.Set(i, a, low-margin+(high-low+2*margin)*(1-math.Cos(math.Pi*random.Float64()))/2)
		}
	}
	curves, m := curvesAt(f.network.Weights, probes, f.x), len(f.x)
	f.centre = linalg.ColumnMeans(curves)
	centreColumns(curves)
	curves.Scale(1/math.Sqrt(float64(linalg.Rows(curves))), curves)
	variances := perColumn(curves, func(_ int, column []float64) float64 { return floats.Dot(column, column) })
	vectors, nodes := linalg.PivotedCholesky(variances, slices.Repeat([]float64{1 / float64(m)}, m), func(dst []float64, j int) {
		clear(dst)
		for i := range linalg.Rows(curves) {
			floats.AddScaled(dst, curves.At(i, j), curves.RawRowView(i))
		}
	}, maxNodes, tolerance)
	if len(nodes) < 2 {
		return false
	}
	// Back substitution makes each vector 1 at its own node and 0 at the others.
	for a, node := range slices.Backward(nodes) {
		floats.Scale(1/vectors[a][node], vectors[a])
		for _, earlier := range vectors[:a] {
			floats.AddScaled(earlier, -earlier[node], vectors[a])
		}
	}
	for a, atNode := range lists.Pick(f.centre, nodes) {
		floats.AddScaled(f.centre, -atNode, vectors[a])
	}
	order := lists.Indices(len(nodes))
	lists.SortBy(order, func(a int) float64 { return float64(nodes[a]) })
	f.network.Nodes, f.network.haar = lists.Pick(f.x, lists.Pick(nodes, order)), newHaar(len(nodes))
	f.vectors = linalg.Stack(lists.Pick(vectors, order))
	for j := range m {
		f.network.haar.transform(f.vectors.RawMatrix().Data[j:], m, mat.Col(nil, j, f.vectors))
	}
	return true
}

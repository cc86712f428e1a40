package emulator

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// errorCovariance returns Σ = FᵀF + diag(independent), where the regression's error at x
// has the covariance v(x)·Σ and v is the variance of its process.
//
// The leave-one-out residuals give Σ, but n of them span only n directions among the observables.
// So a prior worth a few runs covers the others: half of it is correlated like the simulator's own
// variation, which is what would shift a posterior, and half is independent. Since the size of Σ
// is uncertain too, it is widened until its 90% intervals are those of Student's t, and for the
// kernel having been fitted to the same residuals.
func (p *pooled) errorCovariance() (factor [][]float64, independent []float64) {
	_, variances := p.process.LeaveOneOut()
	n, m := p.misses.Dims()
	var pulls mat.Dense
	pulls.Apply(func(i, _ int, miss float64) float64 { return miss / math.Sqrt(variances[i]+p.known[i]) }, p.misses)
	own := linalg.ColumnMeans(squared(&pulls))

	// An observable may have small residuals by chance. It is taken for no better than the typical one, and as noisy as is known.
	prior := floats.DivTo(make([]float64, m), own, p.variances)
	floats.ScaleTo(prior, numeric.Median(prior), p.variances)
	_, known := p.remainder(p.factors)
	freedom := p.freedom()
	weight := unseenRuns / (freedom + unseenRuns)
	for j, noise := range linalg.ColumnMeans(known) {
		if prior[j] = weight * max(prior[j], own[j]); floats.Max(p.known) > 0 {
			prior[j] = max(prior[j], noise/stat.Mean(p.known, nil)-(1-weight)*own[j])
		}
	}
	widening := distuv.StudentsT{Sigma: 1, Nu: freedom + borrowedFreedom(m)}.Quantile(0.95) / z90
	widening *= math.Sqrt(optimism(effectiveConstants, n))
	floats.Scale(widening*widening/2, prior)

	pulls.Scale(widening*math.Sqrt((1-weight)/float64(n)), &pulls)
	shapes := mat.DenseCopyOf(numeric.Thin(cmp.Or(p.shapes, p.y), maxCandidates))
	centreColumns(shapes)
	sds, count := spreads(shapes), float64(linalg.Rows(shapes))
	shapes.Apply(func(_, j int, v float64) float64 {
		if sds[j] == 0 {
			return 0
		}
		return v / sds[j] * math.Sqrt(prior[j]/count)
	}, shapes)
	return append(linalg.RowViews(&pulls), linalg.RowViews(shapes)...), prior
}

// borrowedFreedom is what the other observables add to the degrees of freedom of one among m.
func borrowedFreedom(m int) float64 { return 1 - 1/float64(m) }

// leftOutVariances returns the variances of the leave-one-out predictions.
func (p *pooled) leftOutVariances() *mat.Dense {
	_, variances := p.process.LeaveOneOut()
	sizes := diagonal(p.errorCovariance())
	var all mat.Dense
	all.Outer(1, mat.NewVecDense(len(variances), variances), mat.NewVecDense(len(sizes), sizes))
	return &all
}

// model returns the regression's a + f(x) as an emulator of components, and their basis.
// They are the principal axes of the fitted f and its typical error together.
func (p *pooled) model(space design.Space) (*Model, *Basis, error) {
	n, m := p.y.Dims()
	factor, independent := p.errorCovariance()
	units := lists.Map(diagonal(factor, independent), func(v float64) float64 { return math.Sqrt(max(v, leastVariance)) })
	for j := 0; j < m && m <= pooledComponents; j++ { // then all of the error vanishes at the runs
		factor = append(factor, make([]float64, m))
		factor[len(factor)-1][j], independent[j] = math.Sqrt(independent[j]), 0
	}
	inUnits := func(a *mat.Dense) *mat.Dense {
		a.Apply(func(_, j int, v float64) float64 { return v / units[j] }, a)
		return a
	}
	values, _ := p.remainder(p.factors)
	values.Sub(values, linalg.Mul(p.regressors(), p.coefficients))
	values, errors := inUnits(values), inUnits(linalg.Stack(factor))

	_, variances := p.process.LeaveOneOut()
	typical := numeric.Median(variances)
	var fitted, scaled, both, axes mat.Dense
	// The posterior mean at a run is its value less its noise variance times (K⁻¹y)ᵢ.
	fitted.Apply(func(i, j int, weight float64) float64 {
		return (values.At(i, j) - (p.hyper.Noise+p.known[i])*weight) / math.Sqrt(float64(n))
	}, linalg.Mul(p.process.Precision(), values))
	scaled.Scale(math.Sqrt(typical), errors)
	both.Stack(&fitted, &scaled)
	var svd mat.SVD
	if !svd.Factorize(&both, mat.SVDThinV) {
		return nil, nil, gp.ErrSingular
	}
	svd.VTo(&axes)
	sizes := svd.Values(nil)
	k := min(len(sizes), pooledComponents)
	kept := axes.Slice(0, m, 0, k)

	basis := &Basis{Centre: p.coefficients.RawRowView(0), Vectors: new(mat.Dense), Residual: floats.ScaleTo(independent, typical, independent)}
	basis.Vectors.Apply(func(_, j int, v float64) float64 { return v * units[j] }, kept.T())
	if k < len(sizes) {
		basis.Dropped = new(mat.Dense)
		basis.Dropped.Apply(func(c, j int, v float64) float64 { return v * sizes[k+c] * units[j] }, axes.Slice(0, m, k, len(sizes)).T())
	}
	inflations := linalg.ColumnMeans(squared(linalg.Mul(errors, kept)))
	floats.Scale(float64(len(factor)), inflations)
	model, err := p.ofScores(space, linalg.Mul(values, kept), inflations)
	return model, basis, err
}

// ofScores returns a model whose observables are the components themselves. Each has the
// regression's process, with its own factor on the variance.
func (p *pooled) ofScores(space design.Space, scores *mat.Dense, inflations []float64) (*Model, error) {
	n, k := scores.Dims()
	r := &Reduction{
		about:  reductionHeader{Observables: make([]string, k), Transforms: slices.Repeat([]Transform{Identity}, k), Used: lists.Indices(n)},
		arrays: arrays{columns: mat.NewDense(columnRows, k, nil), vectors: mat.NewDense(k, k, nil), scores: scores, scoreNoise: new(mat.Dense)},
	}
	linalg.AddIdentity(r.vectors)
	r.columns.SetRow(scaleRow, slices.Repeat([]float64{1}, k))
	r.scoreNoise.Apply(func(i, _ int, _ float64) float64 { return p.known[i] }, scores)
	info := Info{Family: pcaGPName, Components: k, DroppedInflation: 1, Processes: lists.Generate(k, func(c int) Component {
		return Component{Index: c, Kernel: roughKernel.Name(), Fitted: gp.Fitted{Hyperparameters: p.hyper}, Inflation: max(inflations[c], exactShare)}
	})}
	components, errComponents := r.condition(p.unit, info.Processes)
	in, err := compileInputs(space, Options{})
	if err = cmp.Or(errComponents, err); err != nil {
		return nil, err
	}
	return newModel(newPCAGP(r, Options{}, in, nil, p.unit, components, 1), r, Options{}, info), nil
}

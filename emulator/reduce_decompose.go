package emulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/pca"
)

// decomposeWeighted measures each observable in units of the shared process's
// error on it, run noise included, so that the components rank signal over noise.
func (r *Reduction) decomposeWeighted(shared *sharedGP, values *mat.Dense, o Options) (*pca.Decomposition, error) {
	n, m := values.Dims()
	centre, spread := pca.Moments(values)
	residuals := shared.residuals(values)
	if m > 1 && m <= fewObservables && (o.Components == 0 || o.Components >= m) && o.Variance == 0 &&
		floats.Min(spread) > 0 && uncorrelated(residuals) {
		r.about.Info.choose("no PCA: each observable has its own process")
		return separately(values, centre, spread), nil
	}
	return pca.Decompose(values, perColumn(residuals, func(j int, column []float64) float64 {
		return min(spread[j], max(finestScale*spread[j], floats.Norm(column, 2)/math.Sqrt(float64(n))))
	}))
}

func uncorrelated(residuals *mat.Dense) bool {
	var correlation mat.SymDense
	stat.CorrelationMatrix(&correlation, residuals, nil)
	for i := range correlation.SymmetricDim() {
		for j := range i {
			if !(math.Abs(correlation.At(i, j)) < weakCorrelation) {
				return false
			}
		}
	}
	return true
}

// separately makes each standardised observable a component.
func separately(values *mat.Dense, centre, spread []float64) *pca.Decomposition {
	m := len(centre)
	d := &pca.Decomposition{Centre: centre, Scale: spread, SD: make([]float64, m), Axes: mat.NewDense(m, m, nil), Scores: &mat.Dense{}, Residual: make([]float64, m)}
	for j := range m {
		d.SD[j] = 1
		d.Axes.Set(j, j, 1)
	}
	d.Scores.Apply(func(_, j int, v float64) float64 { return (v - centre[j]) / spread[j] }, values)
	return d
}

// adopt takes the leading components of d as the candidates, and the others as the rest.
func (r *Reduction) adopt(d *pca.Decomposition, errors *mat.Dense, o Options) {
	n, rank := d.Scores.Dims()
	count := min(rank, maxCandidates)
	switch {
	case o.Variance > 0:
		wanted := d.Count(o.Variance)
		if count = min(wanted, maxComponents, affordable(n, maxFactorBytes)); count < wanted {
			r.about.Info.note("the variance asked for needs %d components, and the limit is %d", wanted, count)
		}
	case o.Components > rank:
		count = rank
		r.about.Info.note("the runs span only %d of the %d components asked for", rank, o.Components)
	case o.Components > 0:
		count = o.Components
	}
	r.about.Info.Explained = d.Explained()[:count]
	r.columns.SetRow(centreRow, d.Centre)
	r.columns.SetRow(scaleRow, d.Scale)
	r.columns.SetRow(residualRow, d.Residual)
	r.vectors, r.rest = d.Vectors(0, count), d.Dropped(count)
	r.scores = mat.DenseCopyOf(d.Scores.Slice(0, n, 0, count))
	if errors == nil {
		r.about.Info.choose("noise: constant")
		return
	}
	r.about.Info.choose("noise: per-run")
	variances := squared(errors)
	r.columns.SetRow(noiseRow, linalg.ColumnMeans(variances))
	r.scoreNoise = linalg.Mul(variances, squared(r.projections(r.vectors)).T())
}

// projections returns, for orthogonal vectors, the rows that turn centred values into their scores.
func (r *Reduction) projections(vectors *mat.Dense) *mat.Dense {
	scale, projections := r.columns.RawRowView(scaleRow), mat.DenseCopyOf(vectors)
	for c := range linalg.Rows(vectors) {
		row := projections.RawRowView(c)
		for j, s := range scale {
			if s > 0 {
				row[j] /= s * s
			}
		}
		floats.Scale(1/floats.Dot(row, vectors.RawRowView(c)), row)
	}
	return projections
}

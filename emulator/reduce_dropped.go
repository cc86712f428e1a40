package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

// maxProjected is the most observables for which the error of the fitted basis
// is kept out of the components, which takes a row per observable.
const maxProjected = 512

// dropped returns the covariance FᵀF + diag(residual) of what the kept candidates leave out.
func (r *Reduction) dropped(kept []int) (factor *mat.Dense, residual []float64) {
	var rows []float64
	candidates, m := r.vectors.Dims()
	for c := range candidates {
		if !slices.Contains(kept, c) {
			rows = append(rows, r.vectors.RawRowView(c)...)
		}
	}
	if r.rest != nil {
		rows = append(rows, r.rest.RawMatrix().Data...)
	}
	residual = slices.Clone(r.columns.RawRowView(residualRow))
	if r.scoreNoise != nil {
		rows = r.withoutNoise(rows, residual, linalg.PickRows(r.vectors, kept))
	}
	if len(rows) == 0 {
		return nil, residual
	}
	return mat.NewDense(len(rows)/m, m, rows), residual
}

// withoutNoise removes the declared noise from the dropped components, whose
// rows it returns, and from the residual variances.
//
// Subtracting the noise from each component and clipping at zero would leave
// much of it in, because n runs of pure noise in m observables have sample
// variances up to (1 + √(m/n))² times the true one (Marchenko and Pastur). So
// only components above that edge stay, each at the true variance that would
// have produced it (Baik and Silverstein 2006). Scatter that is spread too thin
// for that, yet clearly exceeds an observable's noise, goes to its residual.
func (r *Reduction) withoutNoise(rows, residual []float64, kept *mat.Dense) (signal []float64) {
	k, m := kept.Dims()
	n, noise := float64(len(r.about.Used)), r.columns.RawRowView(noiseRow)
	aspect := float64(m-k) / n
	for row := range slices.Chunk(rows, m) {
		noiseShare := r.noiseAlong(r.projections(mat.NewDense(1, m, row)))
		edge := (1 + math.Sqrt(aspect)) * (1 + math.Sqrt(aspect))
		share := 0.0
		if edge*noiseShare < 1 {
			b := 1 - (1+aspect)*noiseShare
			share = (b + math.Sqrt(b*b-4*aspect*noiseShare*noiseShare)) / 2
			signal = append(signal, floats.ScaleTo(make([]float64, m), math.Sqrt(share), row)...)
		}
		for j, v := range row {
			residual[j] += (1 - share) * v * v
		}
	}
	for j := range residual {
		if residual[j] -= noise[j]; residual[j] < scatterSignificance*math.Sqrt(2/n)*noise[j] {
			residual[j] = 0
		}
	}
	return append(signal, r.basisError(residual, kept)...)
}

// basisError accounts for the centre and the k vectors being fitted to noisy
// runs, which leaves each observable a variance of noise·(1 + k)/n. Along the
// components the processes already count it, so it is returned as rows with
// those directions projected out or, for many observables, added to residual.
func (r *Reduction) basisError(residual []float64, kept *mat.Dense) (rows []float64) {
	k, m := kept.Dims()
	variances := floats.ScaleTo(make([]float64, m), float64(1+k)/float64(len(r.about.Used)), r.columns.RawRowView(noiseRow))
	if m > maxProjected {
		floats.Add(residual, variances)
		return nil
	}
	along := linalg.Mul(r.projections(kept).T(), kept)
	for j, variance := range variances {
		if row := along.RawRowView(j); k < m && r.columns.At(scaleRow, j) > 0 {
			row[j]--
			floats.Scale(math.Sqrt(variance), row)
			rows = append(rows, row...)
		}
	}
	return rows
}

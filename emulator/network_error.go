package emulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

// modelError fits the variances of a [curveNetwork] to its cross-validated residuals, given each
// run's values at the nodes and its distance g, both without that run. The residuals are expanded
// in the basis by least squares. What is left, beyond declared noise, is independent between points.
func (f *curveFit) modelError(atNodes *mat.Dense, g []float64) bool {
	c := f.network
	n, k := atNodes.Dims()
	steepness, scratch := mat.NewDense(n, k, nil), make([]float64, k)
	f.means, f.variances = mat.NewDense(n, k, nil), mat.NewDense(n, k, nil)
	for i := range n {
		c.steepness(steepness.RawRowView(i), scratch, atNodes.RawRowView(i))
		c.haar.transform(f.means.RawRowView(i), 1, atNodes.RawRowView(i))
	}
	residuals := linalg.Mul(f.means, f.vectors)
	residuals.Apply(func(i, j int, v float64) float64 { return f.y.At(i, j) - f.centre[j] - v }, residuals)
	f.meanSquare = meanOf(squared(residuals))

	gram, projection := linalg.Mul(f.vectors, f.vectors.T()), mat.DenseCopyOf(f.vectors.T())
	if linalg.FactorLower(gram) >= 0 {
		return false
	}
	for j := range f.x {
		linalg.SolveLower(gram, projection.RawRowView(j))
		linalg.SolveUpper(gram, projection.RawRowView(j))
	}
	errors, noise := linalg.Mul(residuals, projection), linalg.Mul(f.noise, squared(projection))
	residuals.Sub(residuals, linalg.Mul(errors, f.vectors))
	f.residual = linalg.ColumnMeans(squared(residuals))
	for j, declared := range linalg.ColumnMeans(f.noise) {
		declared *= 1 - floats.Dot(projection.RawRowView(j), mat.Col(scratch, j, f.vectors))
		if f.residual[j] -= declared; f.residual[j] < max(0, scatterSignificance*math.Sqrt(2/float64(n))*declared) {
			f.residual[j] = 0
		}
	}

	levels := make([][]observedError, c.haar.level(0)+1)
	terms := func(i, a int) [2]float64 {
		distant := c.AtRuns + (1-c.AtRuns)*g[i]
		return [2]float64{distant, distant * steepness.At(i, a)}
	}
	for i := range n {
		for a, e := range errors.RawRowView(i) {
			l := c.haar.level(a)
			levels[l] = append(levels[l], observedError{e * e, noise.At(i, a), terms(i, a)})
		}
	}
	for _, level := range levels {
		sizes := varianceComponents(level)
		c.Flat, c.Steep = append(c.Flat, sizes[0]), append(c.Steep, sizes[1])
	}
	f.variances.Apply(func(i, a int, _ float64) float64 {
		t, l := terms(i, a), c.haar.level(a)
		return c.Flat[l]*t[0] + c.Steep[l]*t[1]
	}, f.variances)
	return mat.Sum(f.variances) < math.Inf(1)
}

// observedError is the square of a normal error whose variance is noise + sizes·terms.
type observedError struct {
	square, noise float64
	terms         [2]float64
}

// varianceComponents returns the sizes of greatest likelihood, by the minorise-maximise
// iteration of Zhou, Hu, Zhou and Lange (2019). None is below its own standard error,
// since an error that noise hides is not known to be absent.
func varianceComponents(errors []observedError) (sizes [2]float64) {
	const iterations = 60
	var squares float64
	var totals, information [2]float64
	for _, e := range errors {
		squares += e.square + e.noise
		floats.Add(totals[:], e.terms[:])
	}
	if squares == 0 || floats.Min(totals[:]) == 0 {
		return sizes
	}
	sizes = [2]float64{squares / totals[0], squares / totals[1]}
	for range iterations {
		var observed, expected [2]float64
		information = [2]float64{}
		for _, e := range errors {
			precision := 1 / (e.noise + sizes[0]*e.terms[0] + sizes[1]*e.terms[1])
			for t, term := range e.terms {
				share := term * precision
				observed[t] += share * e.square * precision
				expected[t] += share
				information[t] += share * share / 2
			}
		}
		for t := range sizes {
			sizes[t] *= math.Sqrt(observed[t] / expected[t])
		}
	}
	return [2]float64{max(sizes[0], 1/math.Sqrt(information[0])), max(sizes[1], 1/math.Sqrt(information[1]))}
}

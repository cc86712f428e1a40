package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/numeric"
)

// ParetoK fits a generalised Pareto distribution to the largest weights, by the
// method of Zhang and Stephens (2009), and returns its shape as ArviZ does.
func ParetoK(logWeights []float64) float64 {
	const minTail, priorWeight, priorShape, bounded = 5, 10, 0.5, -1
	weights := numeric.Weights(logWeights)
	slices.Sort(weights)
	size := float64(len(weights))
	n := int(math.Ceil(min(size/5, 3*math.Sqrt(size))))
	if n < minTail {
		return 1 // too few draws have any weight
	}
	tail := weights[len(weights)-n:]
	floats.AddConst(-weights[len(weights)-n-1], tail)
	quartile := tail[int(float64(n)/4+0.5)-1]
	if quartile <= 1e-9*tail[n-1] || tail[n-1] < 1e-6 {
		if tail[n-1] < 0.5 {
			return bounded // the largest weights are tied
		}
		return 1
	}
	shapeAt := func(b float64) (k float64) {
		for _, x := range tail {
			k += math.Log1p(-b*x) / float64(n)
		}
		return k
	}
	grid := make([]float64, 30+int(math.Sqrt(float64(n))))
	logLikelihood := make([]float64, len(grid))
	for i := range grid {
		grid[i] = 1/tail[n-1] + (1-math.Sqrt(float64(len(grid))/(float64(i)+0.5)))/(3*quartile)
		k := shapeAt(grid[i])
		if logLikelihood[i] = float64(n) * (math.Log(-grid[i]/k) - k - 1); !numeric.Finite(logLikelihood[i]) {
			logLikelihood[i] = math.Inf(-1)
		}
	}
	posterior := numeric.Weights(logLikelihood)
	k := shapeAt(floats.Dot(grid, posterior) / floats.Sum(posterior))
	return (float64(n)*k + priorWeight*priorShape) / (float64(n) + priorWeight)
}

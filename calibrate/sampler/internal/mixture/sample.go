package mixture

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/numeric"
)

// A Sample is weighted positions.
type Sample struct {
	z       [][]float64
	weights []float64
}

// NewSample merges copies of a position, which would look like a narrow mode.
// Nil weights are equal.
func NewSample(positions [][]float64, weights []float64) (s Sample) {
	seen := make(map[[2]float64]int, len(positions))
	for i, z := range positions {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		key := [2]float64{z[0], floats.Sum(z)}
		if at, ok := seen[key]; ok {
			s.weights[at] += weight
		} else if weight > 0 {
			seen[key] = len(s.z)
			s.z, s.weights = append(s.z, z), append(s.weights, weight)
		}
	}
	return s
}

// Gaussian fits a mean and covariance. Correlations from too few points are
// shrunk, and a sample with no width is given a tiny one.
func (s Sample) Gaussian() *Gaussian {
	const (
		pointsPerDimension = 3
		ridge              = 1e-12 // of each variance: the rounding error of the sums
		minVariance        = 1e-28 // of the mean's square: a few units in the last place
	)
	dim, total := len(s.z[0]), floats.Sum(s.weights)
	mean, centred := make([]float64, dim), make([]float64, dim)
	for i, z := range s.z {
		floats.AddScaled(mean, s.weights[i]/total, z)
	}
	sums := make([]float64, dim*dim)
	for i, z := range s.z {
		floats.SubTo(centred, z, mean)
		for j, v := range centred {
			floats.AddScaled(sums[j*dim+j:(j+1)*dim], v*s.weights[i]/total, centred[j:])
		}
	}
	inflation := ridge
	if n := numeric.KishESS(s.weights); n < pointsPerDimension*float64(dim) {
		inflation = float64(dim) / (n + float64(dim))
	}
	for range 20 {
		for j, m := range mean {
			sums[j*dim+j] = max(sums[j*dim+j]*(1+inflation), minVariance*m*m, 1e-300)
		}
		if g := NewGaussian(mean, mat.NewSymDense(dim, sums)); g != nil {
			return g
		}
		inflation *= 10
	}
	unit := &Gaussian{Mean: mean, Factor: make([]float64, dim*(dim+1)/2)} // the sums overflowed
	for j := range mean {
		unit.row(j)[j] = 1
	}
	return unit
}

// Fit returns one Gaussian for the whole sample, and a mixture found by splitting
// clusters in two while the Bayesian information criterion improves. Components
// follow separate modes, or the pieces of a curved ridge. With lookAhead it also
// tries splits that pay off only at a deeper level, as in a lattice of modes.
func (s Sample) Fit(lookAhead bool) (*Gaussian, *Mixture) {
	const maxDepth, lookAheadLevels = 7, 3
	root, levels := cluster{Sample: s, fit: s.Gaussian()}, 0
	if lookAhead {
		levels = lookAheadLevels
	}
	root.split(maxDepth, levels)
	m, total := &Mixture{}, floats.Sum(s.weights)
	for queue := []cluster{root}; len(queue) > 0; queue = queue[1:] {
		if c := queue[0]; c.children != nil && len(m.Components)+len(queue) < MaxComponents {
			queue = append(queue, c.children...)
		} else {
			m.Add(c.fit, math.Log(floats.Sum(c.weights)/total))
		}
	}
	return root.fit, m.Normalise() // children drop points of negligible responsibility
}

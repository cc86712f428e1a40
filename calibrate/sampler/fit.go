package sampler

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A cloud is weighted positions in free coordinates, to which proposals are fitted.
type cloud struct {
	z       [][]float64
	weights []float64
}

// newCloud merges copies of a point, which would pass for a narrow mode. Nil
// weights are equal.
func newCloud(points []*point, weights []float64) cloud {
	var c cloud
	seen := make(map[[2]float64]int, len(points))
	for i, p := range points {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		key := [2]float64{p.Z[0], floats.Sum(p.Z)}
		if at, ok := seen[key]; ok {
			c.weights[at] += weight
		} else if weight > 0 {
			seen[key] = len(c.z)
			c.z, c.weights = append(c.z, p.Z), append(c.weights, weight)
		}
	}
	return c
}

// kish returns the number of equally weighted draws that the weights are worth.
func kish(weights []float64) float64 {
	sum := floats.Sum(weights)
	return sum * sum / floats.Dot(weights, weights)
}

// gaussian fits a mean and covariance. Correlations from too few points are
// shrunk, and a cloud with no width is given a tiny one.
func (c cloud) gaussian() *gaussian {
	const (
		pointsPerDimension = 3
		ridge              = 1e-12 // of each variance: the rounding error of the sums
		leastVariance      = 1e-28 // of the mean's square: a few units in the last place
	)
	dim, total := len(c.z[0]), floats.Sum(c.weights)
	mean, centred := make([]float64, dim), make([]float64, dim)
	for i, z := range c.z {
		floats.AddScaled(mean, c.weights[i]/total, z)
	}
	sums := make([]float64, dim*dim)
	for i, z := range c.z {
		floats.SubTo(centred, z, mean)
		for j, v := range centred {
			floats.AddScaled(sums[j*dim+j:(j+1)*dim], v*c.weights[i]/total, centred[j:])
		}
	}
	inflation := ridge
	if n := kish(c.weights); n < pointsPerDimension*float64(dim) {
		inflation = float64(dim) / (n + float64(dim))
	}
	for range 20 {
		for j, m := range mean {
			sums[j*dim+j] = max(sums[j*dim+j]*(1+inflation), leastVariance*m*m, 1e-300)
		}
		if g := newGaussian(mean, mat.NewSymDense(dim, sums)); g != nil {
			return g
		}
		inflation *= 10
	}
	return unitGaussian(mean) // the sums overflowed
}

func unitGaussian(mean []float64) *gaussian {
	g := &gaussian{Mean: mean, Factor: make([]float64, len(mean)*(len(mean)+1)/2)}
	for j := range mean {
		g.row(j)[j] = 1
	}
	return g
}

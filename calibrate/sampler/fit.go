package sampler

import (
	"math"
	"slices"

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

// A cluster is part of a cloud, with its fit.
type cluster struct {
	cloud
	*gaussian
}

// fit returns one gaussian for the whole cloud, and a mixture found by cutting
// it in two for as long as that pays. The parts follow separate modes, and the
// pieces of a curved ridge.
func (c cloud) fit() (whole *gaussian, parts *mixture) {
	whole, parts = c.gaussian(), &mixture{}
	total := floats.Sum(c.weights)
	for queue := []cluster{{c, whole}}; len(queue) > 0; queue = queue[1:] {
		if len(parts.Parts)+len(queue) < maxParts {
			if halves, ok := queue[0].divide(); ok {
				queue = append(queue, halves[:]...)
				continue
			}
		}
		parts.Parts = append(parts.Parts, queue[0].gaussian)
		parts.LogWeights = append(parts.LogWeights, math.Log(floats.Sum(queue[0].weights)/total))
	}
	return whole, parts
}

// divide fits two gaussians by expectation-maximisation from the clearest cut,
// and reports whether they beat one by the Bayesian information criterion.
func (c cluster) divide() (halves [2]cluster, ok bool) {
	const (
		iterations  = 10
		leastPoints = 6
		negligible  = 1e-3 // share of a point that a half does without
		leastGain   = 0.02 // in log density per point; less would not change a proposal
	)
	dim := float64(len(c.Mean))
	n, total := kish(c.weights), floats.Sum(c.weights)
	needed := max((dim*(dim+3)/2+1)*math.Log(n)/(2*n), leastGain)
	y := make([]float64, len(c.Mean))
	single := 0.0
	for i, z := range c.z {
		single -= c.weights[i] / total * (c.LogDet + c.whiten(y, z)/2)
	}
	first, gain := c.cut(), math.Inf(-1)
	for iteration := range iterations {
		var logWeights [2]float64
		for h := range halves {
			half := cloud{halves[h].z[:0], halves[h].weights[:0]}
			for i, z := range c.z {
				if share := math.Abs(float64(h) - first[i]); share > negligible {
					half.z, half.weights = append(half.z, z), append(half.weights, share*c.weights[i])
				}
			}
			if !(kish(half.weights) >= leastPoints) {
				return halves, false
			}
			halves[h] = cluster{half, half.gaussian()}
			logWeights[h] = math.Log(floats.Sum(half.weights)/total) - halves[h].LogDet
		}
		previous := gain
		gain = -single
		for i, z := range c.z {
			a, b := logWeights[0]-halves[0].whiten(y, z)/2, logWeights[1]-halves[1].whiten(y, z)/2
			odds := math.Exp(-math.Abs(a - b))
			if first[i] = 1 / (1 + odds); b > a {
				first[i] = 1 - first[i]
			}
			gain += c.weights[i] / total * (max(a, b) + math.Log(1+odds))
		}
		// Stop once settled, or when the present pace cannot reach what is needed.
		if pace := gain - previous; pace < leastGain/10 || gain+pace*float64(iterations-1-iteration) < needed {
			break
		}
	}
	return halves, gain > needed
}

// cut returns 1 or 0 for the side that each point lies on, of the cut that best
// separates the cluster along a coordinate or along its longest axis.
func (c cluster) cut() []float64 {
	dim := len(c.Mean)
	sd, axis := make([]float64, dim), make([]float64, dim)
	for j := range sd {
		sd[j], axis[j] = floats.Norm(c.row(j), 2), 1/float64(j+1)
	}
	// Power iteration on the correlation matrix.
	zero, pulled := make([]float64, dim), make([]float64, dim)
	for range 8 {
		floats.Div(axis, sd)
		clear(pulled)
		c.pull(pulled, axis)
		c.offset(axis, zero, pulled)
		floats.Div(axis, sd)
		floats.Scale(1/floats.Norm(axis, 2), axis)
	}
	floats.Div(axis, sd)

	sides, along, best := make([]float64, len(c.z)), make([]float64, len(c.z)), 0.0
	for j := range dim + 1 {
		for i, z := range c.z {
			if j < dim {
				along[i] = z[j]
			} else {
				along[i] = dot(axis, z)
			}
		}
		if threshold, score := otsu(along, c.weights); score > best {
			best = score
			for i, v := range along {
				if sides[i] = 0; v < threshold {
					sides[i] = 1
				}
			}
		}
	}
	return sides
}

// otsu returns the threshold that explains the largest share of the values'
// variance (Otsu 1979), and that share.
func otsu(values, weights []float64) (threshold, score float64) {
	const bins = 32
	low, high := slices.Min(values), slices.Max(values)
	width := (high - low) / bins
	if !(width > 0 && finite(width)) {
		return low, 0
	}
	var mass, moment [bins]float64
	var total, sum, squares float64
	for i, v := range values {
		u, w := (v-low)/width, weights[i]
		bin := min(int(u), bins-1)
		mass[bin], moment[bin] = mass[bin]+w, moment[bin]+w*u
		total, sum, squares = total+w, sum+w*u, squares+w*u*u
	}
	var below, belowSum float64
	for bin := range bins - 1 {
		below, belowSum = below+mass[bin], belowSum+moment[bin]
		excess := belowSum - below*sum/total
		if share := excess * excess * total / (below * (total - below)) / (squares - sum*sum/total); share > score && share <= 1 {
			threshold, score = low+float64(bin+1)*width, share
		}
	}
	return threshold, score
}

package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
)

// A cluster is part of a cloud, with its fit and the halves that describe it better.
type cluster struct {
	cloud
	*gaussian
	halves []cluster
}

// fit returns one gaussian for the whole cloud, and a mixture found by cutting
// it in two for as long as that pays. The parts follow separate modes, and the
// pieces of a curved ridge. A thorough fit also tries cuts that pay only later,
// as in a lattice of modes.
func (c cloud) fit(thorough bool) (whole *gaussian, parts *mixture) {
	const mostDepth, thoroughGambles = 7, 3
	root, gambles := cluster{cloud: c, gaussian: c.gaussian()}, 0
	if thorough {
		gambles = thoroughGambles
	}
	root.grow(mostDepth, gambles)
	parts, total := &mixture{}, floats.Sum(c.weights)
	for queue := []cluster{root}; len(queue) > 0; queue = queue[1:] {
		if queue[0].halves != nil && len(parts.Parts)+len(queue) < maxParts {
			queue = append(queue, queue[0].halves...)
			continue
		}
		parts.Parts = append(parts.Parts, queue[0].gaussian)
		parts.LogWeights = append(parts.LogWeights, math.Log(floats.Sum(queue[0].weights)/total))
	}
	// Halves leave out what they have a negligible share of.
	floats.AddConst(-floats.LogSumExp(parts.LogWeights), parts.LogWeights)
	return root.gaussian, parts
}

// leastGain is the gain in log density per point below which a proposal is no better.
const leastGain = 0.02

// grow divides the cluster to at most the given depth, of which a number of
// levels may be gambles that lose. It returns by how much the halves and theirs
// beat the Bayesian information criterion, per point, and keeps them only if they do.
func (c *cluster) grow(depth, gambles int) (surplus float64) {
	const iterations, dearestGamble = 10, 0.2
	if depth == 0 {
		return 0
	}
	dim, n := float64(len(c.Mean)), kish(c.weights)
	price := max((dim*(dim+3)/2+1)*math.Log(n)/(2*n), leastGain)
	sides := c.cut()
	halves, gain := c.divide(slices.Clone(sides), iterations, price)
	if !(gain > price) {
		if gambles--; gambles < 0 || price > dearestGamble {
			return 0
		}
		// Heavy tails and funnels are a narrow part within a wide one.
		if halves, gain = c.divide(c.core(), iterations, price); !(gain > price) {
			halves, gain = c.divide(sides, 1, price)
		}
	}
	surplus = gain - price
	for h := range halves {
		surplus += halves[h].grow(depth-1, gambles) * floats.Sum(halves[h].weights) / floats.Sum(c.weights)
	}
	if !(surplus > 0) {
		return 0
	}
	c.halves = halves
	return surplus
}

// divide fits two gaussians by expectation-maximisation, starting from each
// point's share in the first. It returns their gain in log density per point, and
// gives up early if that will not reach what is needed.
func (c *cluster) divide(first []float64, iterations int, needed float64) (halves []cluster, gain float64) {
	const (
		leastPoints = 6
		negligible  = 1e-3 // share of a point that a half does without
	)
	total := floats.Sum(c.weights)
	y := make([]float64, len(c.Mean))
	single := 0.0
	for i, z := range c.z {
		single -= c.weights[i] / total * (c.LogDet + c.whiten(y, z)/2)
	}
	halves, gain = make([]cluster, 2), impossible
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
				return nil, impossible
			}
			halves[h] = cluster{cloud: half, gaussian: half.gaussian()}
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
	return halves, gain
}

// core returns 1 for the points near the cluster's centre, and 0 for the others.
func (c *cluster) core() []float64 {
	inside, y := make([]float64, len(c.z)), make([]float64, len(c.Mean))
	for i, z := range c.z {
		if c.whiten(y, z) < float64(len(y))/2 {
			inside[i] = 1
		}
	}
	return inside
}

// cut returns 1 or 0 for the side that each point lies on, of the cut that best
// separates the cluster along a coordinate or along its longest axis.
func (c *cluster) cut() []float64 {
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
				along[i] = linalg.Dot(axis, z)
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

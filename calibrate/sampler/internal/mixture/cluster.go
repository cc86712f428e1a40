package mixture

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// A cluster is part of a sample, with its fit and the two children that fit it better.
type cluster struct {
	Sample
	fit      *Gaussian
	children []cluster
}

// minGain is the gain in log density per point below which a proposal is no better.
const minGain = 0.02

// split divides the cluster to at most the given depth. Up to lookAhead levels may
// fail the Bayesian information criterion if deeper ones make up for it. It returns
// the net gain over the criterion per point, and keeps the children if that is positive.
func (c *cluster) split(depth, lookAhead int) (surplus float64) {
	const iterations, maxLookAheadPenalty = 10, 0.2
	if depth == 0 {
		return 0
	}
	dim, n := float64(len(c.fit.Mean)), numeric.KishESS(c.weights)
	penalty := max((dim*(dim+3)/2+1)*math.Log(n)/(2*n), minGain)
	sides := c.bestCut()
	children, gain := c.fitPair(slices.Clone(sides), iterations, penalty)
	if !(gain > penalty) {
		if lookAhead--; lookAhead < 0 || penalty > maxLookAheadPenalty {
			return 0
		}
		// Heavy tails and funnels are a narrow component within a wide one.
		if children, gain = c.fitPair(c.core(), iterations, penalty); !(gain > penalty) {
			children, gain = c.fitPair(sides, 1, penalty)
		}
	}
	surplus = gain - penalty
	for h := range children {
		surplus += children[h].split(depth-1, lookAhead) * floats.Sum(children[h].weights) / floats.Sum(c.weights)
	}
	if !(surplus > 0) {
		return 0
	}
	c.children = children
	return surplus
}

// fitPair fits two Gaussians by expectation-maximisation, starting from the first
// one's responsibility for each point. It returns their gain in log density per point.
func (c *cluster) fitPair(first []float64, iterations int, needed float64) (children []cluster, gain float64) {
	const (
		minPoints  = 6
		negligible = 1e-3 // responsibility below which a child drops a point
	)
	total := floats.Sum(c.weights)
	y := make([]float64, len(c.fit.Mean))
	single := 0.0
	for i, z := range c.z {
		single -= c.weights[i] / total * (c.fit.LogDet + c.fit.Whiten(y, z)/2)
	}
	children, gain = make([]cluster, 2), math.Inf(-1)
	for iteration := range iterations {
		var logWeights [2]float64
		for h := range children {
			child := Sample{children[h].z[:0], children[h].weights[:0]}
			for i, z := range c.z {
				if share := math.Abs(float64(h) - first[i]); share > negligible {
					child.z, child.weights = append(child.z, z), append(child.weights, share*c.weights[i])
				}
			}
			if !(numeric.KishESS(child.weights) >= minPoints) {
				return nil, math.Inf(-1)
			}
			children[h] = cluster{Sample: child, fit: child.Gaussian()}
			logWeights[h] = math.Log(floats.Sum(child.weights)/total) - children[h].fit.LogDet
		}
		previous := gain
		gain = -single
		for i, z := range c.z {
			a, b := logWeights[0]-children[0].fit.Whiten(y, z)/2, logWeights[1]-children[1].fit.Whiten(y, z)/2
			odds := math.Exp(-math.Abs(a - b))
			if first[i] = 1 / (1 + odds); b > a {
				first[i] = 1 - first[i]
			}
			gain += c.weights[i] / total * (max(a, b) + math.Log(1+odds))
		}
		// Stop on convergence, or when the needed gain is out of reach at this rate.
		if rate := gain - previous; rate < minGain/10 || gain+rate*float64(iterations-1-iteration) < needed {
			break
		}
	}
	return children, gain
}

// core returns 1 for the points near the cluster's centre, and 0 for the others.
func (c *cluster) core() []float64 {
	inside, y := make([]float64, len(c.z)), make([]float64, len(c.fit.Mean))
	for i, z := range c.z {
		if c.fit.Whiten(y, z) < float64(len(y))/2 {
			inside[i] = 1
		}
	}
	return inside
}

// bestCut returns 1 or 0 for each point's side of the plane that best separates the
// cluster. The plane is normal to a coordinate or to the first principal axis.
func (c *cluster) bestCut() []float64 {
	dim := len(c.fit.Mean)
	sd, axis := make([]float64, dim), make([]float64, dim)
	for j := range sd {
		sd[j], axis[j] = c.fit.SD(j), 1/float64(j+1)
	}
	// Power iteration on the correlation matrix.
	zero, product := make([]float64, dim), make([]float64, dim)
	for range 8 {
		floats.Div(axis, sd)
		clear(product)
		c.fit.AddGradient(product, axis)
		c.fit.Displace(axis, zero, product)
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
	if !(width > 0 && numeric.Finite(width)) {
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

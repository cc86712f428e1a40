package curve

import "math"

const (
	// order is the number of nodes of a cubic.
	order = 4
	// window is the number of nodes from which its error is estimated.
	window = order + 2
)

// Stencil interpolates a curve to one x, as Σ Weights[k]·y[Places[k]]. The weights
// are those of a local cubic, depend on the grid alone, and add up to 1.
type Stencil struct {
	Places  []int
	Weights []float64

	// The nodes around x, their places, and the step among them that holds x.
	// There are none if x is itself a node.
	nodes  []float64
	around []int
	step   int
	first  int // the node of Places[0]
	x      float64
}

// mean is the stencil at a node, which may be given several times.
func mean(places []int) Stencil {
	s := Stencil{Places: places, Weights: make([]float64, len(places))}
	for k := range s.Weights {
		s.Weights[k] = 1 / float64(len(places))
	}
	return s
}

func lagrange(nodes []float64, places []int, step int, x float64) Stencil {
	n := min(order, len(nodes))
	first := min(max(step-1, 0), len(nodes)-n)
	s := Stencil{Places: places[first : first+n], Weights: make([]float64, n), nodes: nodes, around: places, step: step, first: first, x: x}
	used := nodes[first : first+n]
	for k, node := range used {
		s.Weights[k] = 1
		for j, other := range used {
			if j != k {
				s.Weights[k] *= (x - other) / (node - other)
			}
		}
	}
	return s
}

// Value returns the interpolated value of the curve y.
func (s Stencil) Value(y []float64) float64 {
	sum := 0.0
	for k, i := range s.Places {
		sum += s.Weights[k] * y[i]
	}
	return sum
}

// Noise returns the standard deviation of the value, given independent ones of y.
func (s Stencil) Noise(sd []float64) float64 {
	sum := 0.0
	for k, i := range s.Places {
		sum += s.Weights[k] * s.Weights[k] * sd[i] * sd[i]
	}
	return math.Sqrt(sum)
}

// Error estimates the size of the difference between Value and the true curve.
//
// Where the curve is smooth, that is the first term left out of Newton's series,
// y[x₀…x₄] Π(x − xₖ). At a front or a kink the series does not converge: the ratio ρ
// of fourth to second differences reaches 1, and the error is about three times
// the second term. That part is weighted by ρ⁴, and so vanishes on a fine grid.
// With too few nodes for a further term, the last one stands for the error.
func (s Stencil) Error(y []float64) float64 {
	if s.nodes == nil { // zero, or half of a jump
		return math.Abs(y[s.Places[0]]-y[s.Places[len(s.Places)-1]]) / 2
	}
	// d[k][i] is the size of the divided difference of nodes i to i+k.
	var (
		d      [order + 1][window]float64
		signed [window]float64
	)
	n := len(s.nodes)
	for i, place := range s.around {
		signed[i] = y[place]
	}
	top := min(order, n-1)
	for k := 1; k <= top; k++ {
		for i := range n - k {
			signed[i] = (signed[i+1] - signed[i]) / (s.nodes[i+k] - s.nodes[i])
			d[k][i] = math.Abs(signed[i])
		}
	}
	h := s.nodes[s.step+1] - s.nodes[s.step]
	within := (s.x - s.nodes[s.step]) * (s.nodes[s.step+1] - s.x)
	if n == 2 {
		return d[1][0] * within / h
	}
	highest := max(d[top][0], d[top][1])
	term := highest * within
	for i, extra := s.first, top-2; extra > 0; i++ {
		if i != s.step && i != s.step+1 {
			term, extra = term*math.Abs(s.x-s.nodes[i]), extra-1
		}
	}
	// Only in the step that holds a front are both second differences large.
	before, after := d[2][max(s.step-1, 0)], d[2][min(s.step, n-3)]
	if top < order || highest == 0 {
		return term
	}
	largest := max(d[2][0], d[2][1], d[2][2], d[2][3])
	rho := min(1, 12*h*h*highest/largest) // Δ⁴ = 24h⁴ y[x₀…x₄] and Δ² = 2h² y[x₀…x₂]
	return term + 3*math.Pow(rho, 4)*min(before, after)*within
}

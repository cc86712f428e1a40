// Package network fits a small multilayer perceptron by least squares:
//
//	h₀ = input,   hₗ = tanh(bₗ + hₗ₋₁ Wₗ) for l = 1, 2,   f = c + h₂·v.
//
// Every hidden layer has [simd.Lanes] units. So a layer's weights are one panel of
// the vector kernels, and so are its activations, with a row for each sample.
package network

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

const (
	lanes = simd.Lanes
	// depth is the number of hidden layers. A third costs twice the time, and gains nothing on curves.
	depth = 2
)

// Network is a panel of weights: for each hidden layer the rows of W and then b,
// and last v and a row that sums to c.
type Network []float64

// New returns a network of some inputs, with random weights. The first layer's weights on
// input j have the standard deviation scales[j].
func New(scales []float64, random *rand.Rand) Network {
	var n Network
	add := func(rows int, sd float64) {
		for range rows * lanes {
			n = append(n, sd*random.NormFloat64())
		}
	}
	for _, sd := range scales {
		add(1, sd)
	}
	add(1, 0.5)
	for range depth - 1 {
		add(lanes+1, 1/math.Sqrt(lanes))
	}
	add(1, 1.0/lanes)
	add(1, 0)
	return n
}

// Inputs returns the number of inputs.
func (n Network) Inputs() int { return len(n)/lanes - 3 - (depth-1)*(lanes+1) }

// layer returns W and b of a hidden layer, counted from 0, or v and the parts of c after the last.
func (n Network) layer(l int) (weights, bias []float64) {
	first, rows := 0, n.Inputs()
	if l > 0 {
		first, rows = rows+1+(l-1)*(lanes+1), lanes
	}
	if l == depth {
		rows = 1
	}
	return n[first*lanes:][:rows*lanes], n[(first+rows)*lanes:][:lanes]
}

// Pass holds what one evaluation leaves behind, and its memory serves the next.
type Pass struct {
	// Values has f at each sample.
	Values []float64
	// hidden has each layer's activations, and deltas the derivatives of f by the arguments of its tanh.
	hidden, deltas [depth][]float64
	transposed     [simd.Block]float64
}

func resized(s []float64, n int) []float64 { return slices.Grow(s[:0], n)[:n] }

var ones = simd.Strided[float64]{Data: []float64{1}}

func rowMajor(data []float64, width int) simd.Strided[float64] {
	return simd.Strided[float64]{Data: data, RowStride: width, ColStride: 1}
}

// Forward evaluates the network at the samples, whose inputs follow one another.
// A sample's value does not depend on the others.
func (n Network) Forward(p *Pass, inputs []float64) {
	count := len(inputs) / n.Inputs()
	previous := rowMajor(inputs, n.Inputs())
	for l := range depth {
		weights, bias := n.layer(l)
		padded := resized(p.hidden[l], linalg.Padded(count)*lanes)
		p.hidden[l], p.deltas[l] = padded[:count*lanes], resized(p.deltas[l], count*lanes)
		simd.Product(simd.Set, p.hidden[l], ones, bias)
		simd.Product(simd.Add, p.hidden[l], previous, weights)
		simd.Tanh(padded)
		previous = rowMajor(p.hidden[l], lanes)
	}
	v, parts := n.layer(depth)
	c := 0.0
	for _, part := range parts {
		c += part
	}
	p.Values = resized(p.Values, count)
	for i := range p.Values {
		p.Values[i] = c + linalg.Dot(v, previous.Data[i*lanes:])
	}
}

// Backward prepares [Network.Slope] for the samples of the last [Network.Forward].
func (n Network) Backward(p *Pass) {
	for l := depth - 1; l >= 0; l-- {
		h := p.hidden[l]
		above, _ := n.layer(l + 1)
		delta := p.deltas[l][:len(h)]
		if l == depth-1 {
			simd.Product(simd.Set, delta, ones, above)
		} else {
			linalg.Pack(p.transposed[:], simd.Transposed(above), lanes)
			simd.Product(simd.Set, delta, rowMajor(p.deltas[l+1], lanes), p.transposed[:])
		}
		for i, a := range h {
			delta[i] *= 1 - a*a
		}
	}
}

// Slope returns the derivative of f at a sample by one of its inputs.
func (n Network) Slope(p *Pass, sample, input int) float64 {
	return linalg.Dot(n[input*lanes:][:lanes], p.deltas[0][sample*lanes:])
}

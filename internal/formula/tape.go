package formula

import "sync"

// A tape is a compiled formula: its operations in an order in which each follows its operands.
// It is run on several points at once, which spreads the cost of interpreting it. Its
// gradient is one more pass, backwards (reverse-mode differentiation).
type tape []node

// node is a constant, a variable, or an operation on earlier nodes.
type node struct {
	op       *operation
	operands [3]int
	constant float64
	variable int // or −1
	// varies says that its derivative along some variable may not be zero.
	varies bool
}

func (n node) isConstant() bool { return n.op == nil && n.variable < 0 }

// strided holds a row of numbers for each of some points.
type strided struct {
	data   []float64
	stride int
}

// batch is the most points that are evaluated at once.
const batch = 16

var scratches = sync.Pool{New: func() any { return new([]float64) }}

// run stores the value at each point in dst. If grad has data, it adds the gradients to its rows.
func (t tape) run(dst []float64, grad, points strided) {
	scratch := scratches.Get().(*[]float64)
	if size := 2 * len(t) * min(batch, len(dst)); len(*scratch) < size {
		*scratch = make([]float64, size)
	}
	for from := 0; from < len(dst); from += batch {
		n := min(batch, len(dst)-from)
		values := (*scratch)[:len(t)*n]
		t.forward(values, n, strided{points.data[from*points.stride:], points.stride})
		if copy(dst[from:], values[len(values)-n:]); grad.data != nil {
			t.backward(strided{grad.data[from*grad.stride:], grad.stride}, (*scratch)[len(values):][:len(values)], values, n)
		}
	}
	scratches.Put(scratch)
}

// forward stores n values for each node.
func (t tape) forward(values []float64, n int, points strided) {
	for i := range t {
		node, dst := &t[i], values[i*n:][:n]
		switch at := &node.operands; {
		case node.op != nil:
			node.op.forward(dst, values[at[0]*n:], values[at[1]*n:], values[at[2]*n:])
		case node.variable >= 0:
			for p := range dst {
				dst[p] = points.data[p*points.stride+node.variable]
			}
		default:
			for p := range dst {
				dst[p] = node.constant
			}
		}
	}
}

// backward needs as much room for the weights as there are values.
func (t tape) backward(grad strided, weights, values []float64, n int) {
	clear(weights)
	for p := range n {
		weights[(len(t)-1)*n+p] = 1
	}
	for i := len(t) - 1; i >= 0; i-- {
		node, own := &t[i], weights[i*n:][:n]
		switch at := &node.operands; {
		case !node.varies:
		case node.op != nil:
			node.op.backward(weights[at[0]*n:], weights[at[1]*n:], weights[at[2]*n:], own, values[at[0]*n:], values[at[1]*n:], values[at[2]*n:])
		default:
			for p, weight := range own {
				grad.data[p*grad.stride+node.variable] += weight
			}
		}
	}
}

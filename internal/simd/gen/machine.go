package main

// The descriptions of the kernels use as many registers as they like, and each
// machine assigns real ones. Registers are numbered from one.
type (
	scalar int // holds an address or a count
	vector int // holds floats
)

// memory is the address base + scale·index + offset. The index may be absent.
type memory struct {
	base, index   scalar
	scale, offset int
}

// operand is a vector or memory.
type operand interface{ isOperand() }

func (vector) isOperand() {}
func (memory) isOperand() {}

// operation acts on each lane of its operands, which are in Go's order.
type operation int

const (
	opAdd     operation = iota // dst = b + a
	opSub                      // dst = b − a
	opMul                      // dst = b·a
	opDiv                      // dst = b/a
	opMax                      // dst = max(b, a), and NaN if a is
	opAnd                      // of the bits
	opXor                      // of the bits
	opAddBits                  // as integers
	opMulAdd                   // dst += b·a
	opMulSub                   // dst −= b·a
)

// machine writes the code of one instruction set at one precision.
type machine interface {
	// begin starts a function with the given Go parameters, and finish ends it.
	begin(name, parameters string)
	finish()

	// These three load a parameter. A stride is turned from floats into bytes.
	base(slice string) scalar
	length(slice string) scalar
	stride(name string) scalar

	copied(from scalar) scalar
	address(of memory) scalar
	advance(bytes int, pointers ...scalar)
	advanceBy(bytes, pointer scalar)
	// repeat runs body and takes step from count, as long as count is at least least.
	repeat(count scalar, step, least int, body func())

	// vector returns a new register. The next four return one with a number in every lane.
	vector() vector
	zero() vector
	constant(value float64) vector
	broadcast(from memory) vector
	// factor is a broadcast that may only be multiplied by, which can be cheaper.
	factor(from memory) vector

	// prefetch asks for memory that will soon be read. The address need not be valid.
	prefetch(at memory)
	move(from, to operand)
	apply(op operation, a operand, b, dst vector)
	sqrt(x vector)
	shiftLeft(bits int, x vector)
	// horner returns p·x + c, and may overwrite p.
	horner(c, x, p vector) vector
}

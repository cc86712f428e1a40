package main

import (
	"fmt"
	"strings"
)

// lanes is the width of a panel, as in package simd.
const lanes = 16

// level holds the sizes that suit an instruction set.
type level struct {
	name        string
	vectorBytes int
	// tileRows and tileVectors give the largest tile of a product that fits the registers.
	tileRows, tileVectors int
	// inFlight is the number of sums that keeps the FMA units busy: their count times their latency.
	inFlight int
	// reach is the number of rows, a stride apart, that one pointer can address.
	reach int
	// interleaved is the number of vectors whose exponentials are computed at once.
	interleaved int
}

// precision is the size of a float in bytes.
type precision int

func (p precision) floatBytes() int { return int(p) }
func (p precision) double() bool    { return p == 8 }

// variant is one instruction set at one precision. Its methods describe the kernels.
type variant struct {
	level
	precision
	machine
}

func (v variant) rowBytes() int { return lanes * v.floatBytes() }
func (v variant) perRow() int   { return v.rowBytes() / v.vectorBytes }

// function starts a kernel. "T" in the parameters stands for the float type.
func (v variant) function(name, parameters string) {
	bits := 8 * v.floatBytes()
	v.begin(fmt.Sprint(name, v.name, "F", bits), strings.ReplaceAll(parameters, "T", fmt.Sprint("float", bits)))
}

// at addresses vector i of row r of the panel at base.
func (v variant) at(base scalar, r, i int) memory {
	return memory{base: base, offset: r*v.rowBytes() + i*v.vectorBytes}
}

// while repeats body as long as step can be taken from count.
func (v variant) while(count scalar, step int, body func()) { v.repeat(count, step, step, body) }

func (v variant) load(from operand) vector {
	x := v.vector()
	v.move(from, x)
	return x
}

func (v variant) add(a operand, b, dst vector)     { v.apply(opAdd, a, b, dst) }
func (v variant) sub(a operand, b, dst vector)     { v.apply(opSub, a, b, dst) }
func (v variant) mul(a operand, b, dst vector)     { v.apply(opMul, a, b, dst) }
func (v variant) div(a operand, b, dst vector)     { v.apply(opDiv, a, b, dst) }
func (v variant) max(a operand, b, dst vector)     { v.apply(opMax, a, b, dst) }
func (v variant) and(a operand, b, dst vector)     { v.apply(opAnd, a, b, dst) }
func (v variant) xor(a operand, b, dst vector)     { v.apply(opXor, a, b, dst) }
func (v variant) addBits(a operand, b, dst vector) { v.apply(opAddBits, a, b, dst) }
func (v variant) mulAdd(a operand, b, dst vector)  { v.apply(opMulAdd, a, b, dst) }
func (v variant) mulSub(a operand, b, dst vector)  { v.apply(opMulSub, a, b, dst) }

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

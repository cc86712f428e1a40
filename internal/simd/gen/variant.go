package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanes is the width of a panel, as in package simd.
const lanes = 16

// variant is one instruction set at one precision.
type variant struct {
	vectorBytes, floatBytes int
}

func (v variant) double() bool  { return v.floatBytes == 8 }
func (v variant) rowBytes() int { return lanes * v.floatBytes }
func (v variant) perRow() int   { return v.rowBytes() / v.vectorBytes }

// function starts a kernel. "T" in the parameters stands for the float type.
func (v variant) function(name, parameters string) {
	float := fmt.Sprint("float", 8*v.floatBytes)
	level := pick(v.vectorBytes == 32, "AVX2", "AVX512")
	build.TEXT(fmt.Sprint(name, level, "F", 8*v.floatBytes), build.NOSPLIT,
		"func("+strings.ReplaceAll(parameters, "T", float)+")")
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func (v variant) vector() reg.VecVirtual {
	return pick(v.vectorBytes == 32, build.YMM, build.ZMM)()
}

// at addresses vector i of row r of the panel at base.
func (v variant) at(base reg.Register, r, i int) operand.Mem {
	return operand.Mem{Base: base, Disp: r*v.rowBytes() + i*v.vectorBytes}
}

func (v variant) load(from operand.Op) reg.VecVirtual {
	x := v.vector()
	v.move(from, x)
	return x
}

func (v variant) zero() reg.VecVirtual {
	x := v.vector()
	v.xor(x, x, x)
	return x
}

func (v variant) broadcast(from operand.Mem) reg.VecVirtual {
	x := v.vector()
	pick(v.double(), build.VBROADCASTSD, build.VBROADCASTSS)(from, x)
	return x
}

var constants = map[operand.Constant]operand.Mem{}

// constant loads a number into every lane of a new register.
func (v variant) constant(value float64) reg.VecVirtual {
	bits := pick[operand.Constant](v.double(), operand.U64(math.Float64bits(value)), operand.U32(math.Float32bits(float32(value))))
	if _, ok := constants[bits]; !ok {
		constants[bits] = build.ConstData(fmt.Sprint("constant", len(constants)), bits)
	}
	return v.broadcast(constants[bits])
}

// The operands are in Go's order, with the destination last.

func (v variant) move(x ...operand.Op) { pick(v.double(), build.VMOVUPD, build.VMOVUPS)(x...) }
func (v variant) add(x ...operand.Op)  { pick(v.double(), build.VADDPD, build.VADDPS)(x...) }
func (v variant) sub(x ...operand.Op)  { pick(v.double(), build.VSUBPD, build.VSUBPS)(x...) }
func (v variant) mul(x ...operand.Op)  { pick(v.double(), build.VMULPD, build.VMULPS)(x...) }
func (v variant) div(x ...operand.Op)  { pick(v.double(), build.VDIVPD, build.VDIVPS)(x...) }
func (v variant) max(x ...operand.Op)  { pick(v.double(), build.VMAXPD, build.VMAXPS)(x...) }
func (v variant) sqrt(x ...operand.Op) { pick(v.double(), build.VSQRTPD, build.VSQRTPS)(x...) }
func (v variant) and(x ...operand.Op)  { pick(v.double(), build.VANDPD, build.VANDPS)(x...) }
func (v variant) xor(x ...operand.Op)  { pick(v.double(), build.VXORPD, build.VXORPS)(x...) }

// mulAdd is c += a·b.
func (v variant) mulAdd(a, b, c operand.Op) {
	pick(v.double(), build.VFMADD231PD, build.VFMADD231PS)(a, b, c)
}

// mulSub is c −= a·b.
func (v variant) mulSub(a, b, c operand.Op) {
	pick(v.double(), build.VFNMADD231PD, build.VFNMADD231PS)(a, b, c)
}

// horner is p = p·x + c.
func (v variant) horner(c, x, p operand.Op) {
	pick(v.double(), build.VFMADD213PD, build.VFMADD213PS)(c, x, p)
}

func base(slice string) reg.Register { return build.Load(build.Param(slice).Base(), build.GP64()) }
func length(slice string) reg.Register {
	return build.Load(build.Param(slice).Len(), build.GP64())
}

// stride loads a count of elements as a count of bytes.
func (v variant) stride(name string) reg.Register {
	r := build.Load(build.Param(name), build.GP64())
	build.SHLQ(operand.U8(pick(v.double(), 3, 2)), r)
	return r
}

func copied(from reg.Register) reg.Register {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		build.ADDQ(operand.U32(bytes), p)
	}
}

var labels int

func newLabel() operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint("label", labels))
}

// while repeats body as long as step can be taken from count.
func while(count reg.Register, step int, body func()) {
	top, test := newLabel(), newLabel()
	build.JMP(test)
	build.Label(string(top))
	body()
	build.SUBQ(operand.U32(step), count)
	build.Label(string(test))
	build.CMPQ(count, operand.U32(step))
	build.JGE(top)
}

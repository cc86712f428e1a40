package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	avo "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx is the machine for AVX2 and AVX-512. Avo assigns its registers and writes its files.
type avx struct {
	precision
	newVector func() reg.VecVirtual
	registers []reg.Register
}

func (m *avx) begin(name, parameters string) {
	build.TEXT(name, build.NOSPLIT, "func("+parameters+")")
	build.Pragma("noescape")
	m.registers = []reg.Register{nil}
}

func (m *avx) finish() {
	build.VZEROUPPER()
	build.RET()
}

func (m *avx) number(r reg.Register) int {
	m.registers = append(m.registers, r)
	return len(m.registers) - 1
}

func (m *avx) scalar() scalar { return scalar(m.number(build.GP64())) }
func (m *avx) vector() vector { return vector(m.number(m.newVector())) }

func (m *avx) operand(x operand) avo.Op {
	if at, ok := x.(memory); ok {
		return avo.Mem{Base: m.registers[at.base], Index: m.registers[at.index], Scale: uint8(at.scale), Disp: at.offset}
	}
	return m.registers[x.(vector)]
}

func (m *avx) base(slice string) scalar {
	return scalar(m.number(build.Load(build.Param(slice).Base(), build.GP64())))
}

func (m *avx) length(slice string) scalar {
	return scalar(m.number(build.Load(build.Param(slice).Len(), build.GP64())))
}

func (m *avx) stride(name string) scalar {
	r := build.Load(build.Param(name), build.GP64())
	build.SHLQ(avo.U8(pick(m.double(), 3, 2)), r)
	return scalar(m.number(r))
}

func (m *avx) copied(from scalar) scalar {
	r := m.scalar()
	build.MOVQ(m.registers[from], m.registers[r])
	return r
}

func (m *avx) address(of memory) scalar {
	r := m.scalar()
	build.LEAQ(m.operand(of), m.registers[r])
	return r
}

func (m *avx) advance(bytes int, pointers ...scalar) {
	for _, p := range pointers {
		build.ADDQ(avo.U32(bytes), m.registers[p])
	}
}

func (m *avx) advanceBy(bytes, pointer scalar) { build.ADDQ(m.registers[bytes], m.registers[pointer]) }

var avxLabels int

func newLabel() avo.LabelRef {
	avxLabels++
	return avo.LabelRef(fmt.Sprint("label", avxLabels))
}

func (m *avx) repeat(count scalar, step, least int, body func()) {
	top, test := newLabel(), newLabel()
	build.JMP(test)
	build.Label(string(top))
	body()
	build.SUBQ(avo.U32(step), m.registers[count])
	build.Label(string(test))
	build.CMPQ(m.registers[count], avo.U32(least))
	build.JGE(top)
}

func (m *avx) zero() vector {
	x := m.vector()
	m.apply(opXor, x, x, x)
	return x
}

var avxConstants = map[avo.Constant]avo.Mem{}

func (m *avx) constant(value float64) vector {
	bits := pick[avo.Constant](m.double(), avo.U64(math.Float64bits(value)), avo.U32(math.Float32bits(float32(value))))
	if _, ok := avxConstants[bits]; !ok {
		avxConstants[bits] = build.ConstData(fmt.Sprint("constant", len(avxConstants)), bits)
	}
	return m.fill(avxConstants[bits])
}

func (m *avx) broadcast(from memory) vector { return m.fill(m.operand(from)) }
func (m *avx) factor(from memory) vector    { return m.broadcast(from) }

func (m *avx) fill(from avo.Op) vector {
	x := m.vector()
	pick(m.double(), build.VBROADCASTSD, build.VBROADCASTSS)(from, m.registers[x])
	return x
}

func (m *avx) prefetch(at memory) { build.PREFETCHT1(m.operand(at)) }

func (m *avx) move(from, to operand) {
	pick(m.double(), build.VMOVUPD, build.VMOVUPS)(m.operand(from), m.operand(to))
}

var avxOperations = map[operation]struct{ double, single func(...avo.Op) }{
	opAdd:     {build.VADDPD, build.VADDPS},
	opSub:     {build.VSUBPD, build.VSUBPS},
	opMul:     {build.VMULPD, build.VMULPS},
	opDiv:     {build.VDIVPD, build.VDIVPS},
	opMax:     {build.VMAXPD, build.VMAXPS},
	opAnd:     {build.VANDPD, build.VANDPS},
	opXor:     {build.VXORPD, build.VXORPS},
	opAddBits: {build.VPADDQ, build.VPADDD},
	opMulAdd:  {build.VFMADD231PD, build.VFMADD231PS},
	opMulSub:  {build.VFNMADD231PD, build.VFNMADD231PS},
}

func (m *avx) apply(op operation, a operand, b, dst vector) {
	pick(m.double(), avxOperations[op].double, avxOperations[op].single)(m.operand(a), m.registers[b], m.registers[dst])
}

func (m *avx) sqrt(x vector) {
	pick(m.double(), build.VSQRTPD, build.VSQRTPS)(m.registers[x], m.registers[x])
}

func (m *avx) shiftLeft(bits int, x vector) {
	pick(m.double(), build.VPSLLQ, build.VPSLLD)(avo.U8(bits), m.registers[x], m.registers[x])
}

func (m *avx) horner(c, x, p vector) vector {
	pick(m.double(), build.VFMADD213PD, build.VFMADD213PS)(m.registers[c], m.registers[x], m.registers[p])
	return p
}

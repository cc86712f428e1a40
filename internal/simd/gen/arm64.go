package main

import (
	"fmt"
	"math"
)

// neon is the machine for arm64.
type neon struct {
	precision
	file *listing
	*routine
	// table holds the address of the constants, if the function uses any.
	table scalar
	// factors are the vectors that hold their number in the first lane only.
	factors map[vector]bool
}

func (m *neon) begin(name, parameters string) {
	m.routine, m.table, m.factors = newRoutine(name, parameters), 0, map[vector]bool{}
}

func (m *neon) finish() {
	if m.table != 0 {
		m.prepend("MOVD $constants<>(SB), R%d", m.table)
	}
	m.emit("RET")
	m.file.add(m.routine)
}

func (m *neon) parameter(name, part string, offset int) scalar {
	r := m.scalar()
	m.emit("MOVD %s+%d(FP), R%d", name+part, m.offsets[name]+offset, r)
	return r
}

func (m *neon) base(slice string) scalar   { return m.parameter(slice, "_base", 0) }
func (m *neon) length(slice string) scalar { return m.parameter(slice, "_len", 8) }

func (m *neon) stride(name string) scalar {
	r := m.parameter(name, "", 0)
	m.emit("LSL $%d, R%d", pick(m.double(), 3, 2), r)
	return r
}

func (m *neon) copied(from scalar) scalar {
	r := m.scalar()
	m.emit("MOVD R%d, R%d", from, r)
	return r
}

func (m *neon) address(of memory) scalar {
	r := m.copied(of.base)
	for range of.scale {
		m.advanceBy(of.index, r)
	}
	if of.offset != 0 {
		m.advance(of.offset, r)
	}
	return r
}

func (m *neon) advance(bytes int, pointers ...scalar) {
	for _, p := range pointers {
		m.emit("ADD $%d, R%d", bytes, p)
	}
}

func (m *neon) advanceBy(bytes, pointer scalar) { m.emit("ADD R%d, R%d", bytes, pointer) }

func (m *neon) repeat(count scalar, step, least int, body func()) {
	id := len(m.code)
	m.emit("B test%d", id)
	m.loop(func() {
		m.emit("loop%d:", id)
		body()
		m.emit("SUB $%d, R%d", step, count)
		m.emit("test%d:", id)
		m.emit("CMP $%d, R%d", least, count)
		m.emit("BGE loop%d", id)
	})
}

func (m *neon) zero() vector {
	x := m.vector()
	m.emit("VMOVI $0, V%d.B16", x)
	return x
}

func (m *neon) constant(value float64) vector {
	if m.table == 0 {
		m.table = m.scalar()
	}
	single := uint64(math.Float32bits(float32(value)))
	x := m.vector()
	m.move(memory{base: m.table, offset: m.file.constant(pick(m.double(), math.Float64bits(value), single<<32|single))}, x)
	return x
}

func (m *neon) broadcast(from memory) vector {
	first, x := m.factor(from), m.vector()
	m.emit("VDUP V%d.%s[0], V%d.%s", first, pick(m.double(), "D", "S"), x, m.arrangement())
	return x
}

// factor is a plain load, which unlike a broadcast leaves the vector units free.
func (m *neon) factor(from memory) vector {
	x, load := m.vector(), pick(m.double(), "FMOVD", "FMOVS")
	m.factors[x] = true
	if from.index == 0 {
		m.emit("%s %d(R%d), F%d", load, from.offset, from.base, x)
	} else {
		require(from.scale == 1 && from.offset == 0, "an index takes no scale or offset")
		m.emit("%s (R%d)(R%d), F%d", load, from.base, from.index, x)
	}
	return x
}

// prefetch is left to the hardware, since its gain has not been measured on Arm.
func (m *neon) prefetch(memory) {}

func (m *neon) move(from, to operand) {
	if at, ok := from.(memory); ok {
		require(at.index == 0, "a vector is loaded without an index")
		m.emit("FMOVQ %d(R%d), F%d", at.offset, at.base, to)
	} else if at, ok := to.(memory); ok {
		require(at.index == 0, "a vector is stored without an index")
		m.emit("FMOVQ F%d, %d(R%d)", from, at.offset, at.base)
	} else {
		m.emit("VMOV V%d.B16, V%d.B16", from, to)
	}
}

func (m *neon) arrangement() string { return pick(m.double(), "D2", "S4") }

// encoding is an instruction that Go's assembler lacks: its name in Arm's
// manual, and its bits for four floats in register 0.
type encoding struct {
	mnemonic string
	bits     uint32
}

var (
	onBytes = map[operation]string{opAnd: "VAND", opXor: "VEOR"}
	onLanes = map[operation]string{opAddBits: "VADD", opMulAdd: "VFMLA", opMulSub: "VFMLS"}
	encoded = map[operation]encoding{
		opAdd: {"fadd", 0x4e20d400},
		opSub: {"fsub", 0x4ea0d400},
		opMul: {"fmul", 0x6e20dc00},
		opDiv: {"fdiv", 0x6e20fc00},
		opMax: {"fmax", 0x4e20f400},
	}
	byFirstLane = map[operation]encoding{
		opMul:    {"fmul", 0x4f809000},
		opMulAdd: {"fmla", 0x4f801000},
		opMulSub: {"fmls", 0x4f805000},
	}
	squareRoot = encoding{"fsqrt", 0x6ea1f800}
)

func (m *neon) apply(op operation, first operand, b, dst vector) {
	a, ok := first.(vector)
	if !ok {
		a = m.vector()
		m.move(first, a)
	}
	if m.factors[b] {
		a, b = b, a
	}
	switch {
	case m.factors[a]:
		e, ok := byFirstLane[op]
		require(ok && !m.factors[b], "a factor can only multiply a vector")
		m.word(e, dst, b, a)
	case onBytes[op] != "":
		m.emit("%s V%d.B16, V%d.B16, V%d.B16", onBytes[op], a, b, dst)
	case onLanes[op] != "":
		m.emit("%s V%[3]d.%[2]s, V%[4]d.%[2]s, V%[5]d.%[2]s", onLanes[op], m.arrangement(), a, b, dst)
	default:
		m.word(encoded[op], dst, b, a)
	}
}

// word emits an encoded instruction, with Arm's spelling of it as a comment.
// The registers are in Arm's order, with the destination first.
func (m *neon) word(e encoding, registers ...vector) {
	const doubleBit = 1 << 22
	fields := [...]int{0, 5, 16} // the lowest bits of Rd, Rn and Rm
	var operands []any
	var suffixes []string
	for _, r := range registers {
		operands = append(operands, r)
		suffixes = append(suffixes, pick(m.factors[r], pick(m.double(), "d[0]", "s[0]"), pick(m.double(), "2d", "4s")))
	}
	m.code = append(m.code, instruction{operands, func(assigned []any) string {
		bits, comment := e.bits|pick[uint32](m.double(), doubleBit, 0), e.mnemonic
		for i, r := range assigned {
			bits |= uint32(r.(int)) << fields[i]
			comment += fmt.Sprintf("%s v%d.%s", pick(i > 0, ",", ""), r, suffixes[i])
		}
		return fmt.Sprintf("WORD $%#08x // %s", bits, comment)
	}})
}

func (m *neon) sqrt(x vector) { m.word(squareRoot, x, x) }

func (m *neon) shiftLeft(bits int, x vector) {
	m.emit("VSHL $%d, V%[2]d.%[3]s, V%[2]d.%[3]s", bits, x, m.arrangement())
}

// horner adds to a copy of c, since NEON's FMA always overwrites the addend.
func (m *neon) horner(c, x, p vector) vector {
	sum := m.vector()
	m.move(c, sum)
	m.apply(opMulAdd, x, p, sum)
	return sum
}

package simd

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unsafe"
)

// This file interprets the generated assembly, so that every level is tested on
// every amd64 machine, also one that cannot execute it. Levels that the machine
// does execute go through the interpreter too, which checks the interpreter.

type routine struct {
	code   [][]string // opcode, then operands
	labels map[string]int
}

type program struct {
	routines  map[string]*routine
	constants map[string]*uint64
}

func parseAssembly(t *testing.T) program {
	text, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	p := program{map[string]*routine{}, map[string]*uint64{}}
	var r *routine
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(strings.ReplaceAll(line, ",", " "))
		switch {
		case len(words) == 0 || words[0] == "//" || words[0] == "#include" || words[0] == "GLOBL":
		case words[0] == "TEXT":
			r = &routine{labels: map[string]int{}}
			p.routines[strings.TrimSuffix(strings.TrimPrefix(words[1], "·"), "(SB)")] = r
		case words[0] == "DATA":
			name, _, _ := strings.Cut(words[1], "<>")
			p.constants[name] = new(number(words[2][1:]))
		case strings.HasSuffix(words[0], ":"):
			r.labels[strings.TrimSuffix(words[0], ":")] = len(r.code)
		default:
			r.code = append(r.code, words)
		}
	}
	return p
}

func number(text string) uint64 {
	n, _ := strconv.ParseUint(strings.TrimPrefix(text, "+"), 0, 64)
	return n
}

// interpreted returns a copy of the level whose kernels run in the interpreter.
func (p program) interpreted(l *level) *level {
	twin := *l
	twin.name += " interpreted"
	replace := func(pointer any) {
		f := reflect.ValueOf(pointer).Elem()
		name := runtime.FuncForPC(f.Pointer()).Name()
		r := p.routines[name[strings.LastIndex(name, ".")+1:]]
		f.Set(reflect.MakeFunc(f.Type(), func(arguments []reflect.Value) []reflect.Value {
			p.run(r, arguments)
			return nil
		}))
	}
	replace(&twin.forward)
	replace(&twin.backward)
	for _, pointer := range append(kernelPointers(&twin.double), kernelPointers(&twin.single)...) {
		replace(pointer)
	}
	return &twin
}

func kernelPointers[T Float](k *kernels[T]) []any {
	return []any{&k.product[Set], &k.product[Add], &k.product[Subtract], &k.multiply, &k.scaleRows, &k.exp, &k.matern, &k.cubic, &k.cubicSlopes}
}

// machine gives the i-th slice argument the addresses from (i+1)·2³², so that
// any access outside a slice panics.
type machine struct {
	program
	frame    []uint64
	memory   [][]byte
	integers map[string]uint64
	vectors  map[string][]byte
}

var memoryOperand = regexp.MustCompile(`^(\d*)\((\w+)\)(?:\((\w+)\*(\d)\))?$`)

func (m *machine) address(operand string) uint64 {
	parts := memoryOperand.FindStringSubmatch(operand)
	return number(parts[1]) + m.integers[parts[2]] + m.integers[parts[3]]*number(parts[4])
}

func (m *machine) integer(operand string) uint64 {
	if immediate, ok := strings.CutPrefix(operand, "$"); ok {
		return number(immediate)
	}
	if slot, ok := strings.CutSuffix(operand, "(FP)"); ok {
		return m.frame[number(slot[strings.Index(slot, "+"):])/8]
	}
	return m.integers[operand]
}

func registerBytes(operand string) int { return map[byte]int{'Y': 32, 'Z': 64}[operand[0]] }

func (m *machine) bytes(operand string, size int) []byte {
	if name, _, ok := strings.Cut(operand, "<>"); ok {
		return unsafe.Slice((*byte)(unsafe.Pointer(m.constants[name])), 8)[:size]
	}
	if registerBytes(operand) == 0 {
		at := m.address(operand)
		return m.memory[at>>32-1][uint32(at):][:size]
	}
	if m.vectors[operand] == nil {
		m.vectors[operand] = make([]byte, registerBytes(operand))
	}
	return m.vectors[operand]
}

func (p program) run(r *routine, arguments []reflect.Value) {
	m := machine{program: p, integers: map[string]uint64{}, vectors: map[string][]byte{}}
	for _, a := range arguments {
		if a.Kind() == reflect.Int {
			m.frame = append(m.frame, uint64(a.Int()))
			continue
		}
		m.memory = append(m.memory, unsafe.Slice((*byte)(a.UnsafePointer()), a.Len()*int(a.Type().Elem().Size())))
		m.frame = append(m.frame, uint64(len(m.memory))<<32, uint64(a.Len()), uint64(a.Cap()))
	}
	atLeast := false
	for next := 0; ; {
		op, x := r.code[next][0], r.code[next][1:]
		next++
		switch op {
		case "RET":
			return
		case "VZEROUPPER":
		case "MOVQ":
			m.integers[x[1]] = m.integer(x[0])
		case "LEAQ":
			m.integers[x[1]] = m.address(x[0])
		case "ADDQ":
			m.integers[x[1]] += m.integer(x[0])
		case "SUBQ":
			m.integers[x[1]] -= m.integer(x[0])
		case "SHLQ":
			m.integers[x[1]] <<= m.integer(x[0])
		case "CMPQ":
			atLeast = int64(m.integer(x[0])) >= int64(m.integer(x[1]))
		case "JMP", "JGE":
			if atLeast || op == "JMP" {
				next = r.labels[x[0]]
			}
		case "VPSLLQ", "VPADDQ":
			vectorStep[float64, uint64](&m, op[:len(op)-1], x)
		case "VPSLLD", "VPADDD":
			vectorStep[float32, uint32](&m, op[:len(op)-1], x)
		default:
			if strings.HasSuffix(op, "D") {
				vectorStep[float64, uint64](&m, op[:len(op)-2], x)
			} else {
				vectorStep[float32, uint32](&m, op[:len(op)-2], x)
			}
		}
	}
}

func view[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/int(unsafe.Sizeof(*new(T))))
}

// vectorStep executes "op b, a, dst" or "op b, dst" on lanes of floats F with bits U.
func vectorStep[F Float, U uint32 | uint64](m *machine, op string, x []string) {
	size := max(registerBytes(x[0]), registerBytes(x[len(x)-1]))
	dstBytes, aBytes := m.bytes(x[len(x)-1], size), m.bytes(x[1], size)
	dst, dstBits, a, aBits := view[F](dstBytes), view[U](dstBytes), view[F](aBytes), view[U](aBytes)
	for i := range dst {
		switch op {
		case "VBROADCAST":
			dstBits[i] = view[U](m.bytes(x[0], int(unsafe.Sizeof(dst[0]))))[0]
			continue
		case "VPSLL":
			dstBits[i] = aBits[i] << m.integer(x[0])
			continue
		}
		bBytes := m.bytes(x[0], size)
		b, bBits := view[F](bBytes)[i], view[U](bBytes)[i]
		fused := func(p, q, r F) F { return F(math.FMA(float64(p), float64(q), float64(r))) }
		switch op {
		case "VMOVU":
			dstBits[i] = bBits
		case "VPADD":
			dstBits[i] = aBits[i] + bBits
		case "VAND":
			dstBits[i] = aBits[i] & bBits
		case "VXOR":
			dstBits[i] = aBits[i] ^ bBits
		case "VADD":
			dst[i] = a[i] + b
		case "VSUB":
			dst[i] = a[i] - b
		case "VMUL":
			dst[i] = a[i] * b
		case "VDIV":
			dst[i] = a[i] / b
		case "VMAX":
			dst[i] = max(a[i], b)
		case "VSQRT":
			dst[i] = F(math.Sqrt(float64(b)))
		case "VFMADD231":
			dst[i] = fused(a[i], b, dst[i])
		case "VFNMADD231":
			dst[i] = fused(-a[i], b, dst[i])
		case "VFMADD213":
			dst[i] = fused(a[i], dst[i], b)
		default:
			panic(fmt.Sprint("the interpreter lacks ", op))
		}
	}
}

func TestInterpretedAssemblyMatchesGo(t *testing.T) {
	p := parseAssembly(t)
	for _, l := range vectorLevels {
		checkLevel(t, p.interpreted(l))
	}
}

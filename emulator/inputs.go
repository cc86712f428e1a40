package emulator

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/rng"
)

// inputs maps unit coordinates to what the processes see: the parameters that
// are not hidden, then the derived inputs, each scaled to span about one unit.
type inputs struct {
	space   design.Space
	visible []int
	derived []derivedInput
}

type derivedInput struct {
	*formula.Formula
	low, span float64
}

// inputProbes is the number of points on which a derived input's range is measured.
const inputProbes = 512

func compileInputs(space design.Space, o Options) (*inputs, error) {
	names, in := space.Names(), &inputs{space: space}
	seen := make([]bool, len(space))
	for i, text := range o.Inputs {
		key := fmt.Sprintf("emulator.inputs[%d]", i)
		f, err := formula.Compile(text, names)
		if err != nil {
			return nil, fault.Setting(key, "%v", err)
		}
		src, point := rng.New(0, "input range"), make([]float64, len(space))
		values := make([]float64, inputProbes)
		for p := range values {
			for j, r := range space {
				point[j] = r.FromUnit(src.Float64())
			}
			if values[p] = f.Eval(point); notFinite(values[p]) {
				return nil, fault.Setting(key, "%q is not finite at %v = %.4g", text, names, point).WithFix("An input must be finite over the parameters' ranges.")
			}
		}
		low, high := floats.Min(values), floats.Max(values)
		if low == high {
			return nil, fault.Setting(key, "%q does not vary", text).WithFix("Remove it.")
		}
		in.derived = append(in.derived, derivedInput{f, low, high - low})
		for _, j := range f.Uses() {
			seen[j] = true
		}
	}
	for i, name := range o.Hide {
		key := fmt.Sprintf("emulator.hide[%d]", i)
		if j := slices.Index(names, name); j < 0 {
			return nil, fault.Setting(key, "%q is not a parameter", name).WithFix("Did you mean %s?", fault.Nearest(name, names))
		} else if !seen[j] {
			return nil, fault.Setting(key, "no input depends on %s, so the emulator would ignore it", name).WithFix("Use it in emulator.inputs, or do not hide it.")
		}
	}
	for j, name := range names {
		if !slices.Contains(o.Hide, name) {
			in.visible = append(in.visible, j)
		}
	}
	if in.count() > MaxParameters && len(in.derived) > 0 {
		return nil, fault.Setting("emulator.inputs", "%d inputs are more than the limit of %d", in.count(), MaxParameters).WithFix("Remove some, or hide parameters.")
	}
	return in, nil
}

func (in *inputs) count() int { return len(in.visible) + len(in.derived) }

// of returns the inputs at the points.
func (in *inputs) of(unit *mat.Dense) *mat.Dense {
	if len(in.derived) == 0 {
		return unit
	}
	x := mat.NewDense(unit.RawMatrix().Rows, in.count(), nil)
	in.fill(x, nil, unit)
	return x
}

// fill stores the inputs in x and, unless it is nil, each point's derivatives
// of the derived inputs, one input after the other, in a row of jacobian.
func (in *inputs) fill(x, jacobian, unit *mat.Dense) {
	n, d := unit.Dims()
	values := make([]float64, d)
	for i := range n {
		u, row := unit.RawRowView(i), x.RawRowView(i)
		for a, j := range in.visible {
			row[a] = u[j]
		}
		for j, r := range in.space {
			values[j] = r.FromUnit(u[j])
		}
		for a, f := range in.derived {
			if jacobian == nil {
				row[len(in.visible)+a] = (f.Eval(values) - f.low) / f.span
				continue
			}
			slopes := jacobian.RawRowView(i)[a*d:][:d]
			row[len(in.visible)+a] = (f.Gradient(slopes, values) - f.low) / f.span
			for j, r := range in.space {
				if r.Log {
					slopes[j] *= values[j] * math.Log(r.High/r.Low) / f.span
				} else {
					slopes[j] *= (r.High - r.Low) / f.span
				}
			}
		}
	}
}

type inputScratch struct{ x, jacobian, meanGrad, varianceGrad mat.Dense }

var inputScratches = sync.Pool{New: func() any { return new(inputScratch) }}

func reshaped(m *mat.Dense, rows, columns int) *mat.Dense {
	m.Reset()
	m.ReuseAs(rows, columns)
	return m
}

// through calls predict on the inputs of the points, and carries the k
// gradients back to unit coordinates by the chain rule.
func (in *inputs) through(predict func(Moments, *mat.Dense), k int, dst Moments, unit *mat.Dense) {
	if len(in.derived) == 0 {
		predict(dst, unit)
		return
	}
	s := inputScratches.Get().(*inputScratch)
	defer inputScratches.Put(s)
	n, d := unit.Dims()
	inner, width := dst, in.count()
	var jacobian *mat.Dense
	if dst.MeanGrad != nil {
		inner.MeanGrad = reshaped(&s.meanGrad, n, k*width)
	}
	if dst.VarianceGrad != nil {
		inner.VarianceGrad = reshaped(&s.varianceGrad, n, k*width)
	}
	if inner != dst {
		jacobian = reshaped(&s.jacobian, n, len(in.derived)*d)
	}
	in.fill(reshaped(&s.x, n, width), jacobian, unit)
	predict(inner, &s.x)
	for i := range n {
		if dst.Mean != nil && slices.ContainsFunc(s.x.RawRowView(i), notFinite) {
			floats.AddConst(math.NaN(), dst.Mean.RawRowView(i))
		}
		for _, pair := range [][2]*mat.Dense{{dst.MeanGrad, inner.MeanGrad}, {dst.VarianceGrad, inner.VarianceGrad}} {
			for c := 0; pair[0] != nil && c < k; c++ {
				in.chain(pair[0].RawRowView(i)[c*d:][:d], pair[1].RawRowView(i)[c*width:][:width], jacobian.RawRowView(i))
			}
		}
	}
}

func (in *inputs) chain(byUnit, byInput, jacobian []float64) {
	clear(byUnit)
	for a, j := range in.visible {
		byUnit[j] = byInput[a]
	}
	for a, slope := range byInput[len(in.visible):] {
		floats.AddScaled(byUnit, slope, jacobian[a*len(byUnit):][:len(byUnit)])
	}
}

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
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// inputs maps unit coordinates to what the processes see: the parameters that
// are not hidden, then the derived inputs, each scaled to span about one unit,
// and last the learned features of those.
type inputs struct {
	space   design.Space
	visible []int
	derived []derivedInput
	features
}

type derivedInput struct {
	*formula.Formula
	uses      []int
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
			if values[p] = f.Eval(point); numeric.NotFinite(values[p]) {
				return nil, fault.Setting(key, "%q is not finite at %v = %.4g", text, names, point).WithFix("An input must be finite over the parameters' ranges.")
			}
		}
		low, high := floats.Min(values), floats.Max(values)
		if low == high {
			return nil, fault.Setting(key, "%q does not vary", text).WithFix("Remove it.")
		}
		in.derived = append(in.derived, derivedInput{f, f.Uses(), low, high - low})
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

// count is the number of inputs, not counting learned projections.
func (in *inputs) count() int { return len(in.visible) + len(in.derived) }

// width is the number of all inputs, and slopeCount that of the derivatives which [inputs.fill] stores.
func (in *inputs) width() int      { return in.count() + len(in.Directions) }
func (in *inputs) slopeCount() int { return in.count() + len(in.derived)*len(in.space) }

func (in *inputs) plain() bool {
	return len(in.derived) == 0 && in.Warps == nil && in.Directions == nil
}

// of returns the inputs at the points.
func (in *inputs) of(unit *mat.Dense) *mat.Dense {
	x := mat.NewDense(unit.RawMatrix().Rows, in.width(), nil)
	in.fill(x, nil, unit)
	return x
}

// fill stores each point's inputs in a row of x. Unless slopes is nil, its row
// gets the derivatives of the warps, then the gradient of each derived input.
func (in *inputs) fill(x, slopes, unit *mat.Dense) {
	for i := range linalg.Rows(unit) {
		u, row := unit.RawRowView(i), x.RawRowView(i)
		for a, j := range in.visible {
			row[a] = u[j]
		}
	}
	if in.derived != nil {
		in.fillDerived(x, slopes, unit)
	}
	in.apply(x, slopes)
}

func (in *inputs) fillDerived(x, slopes, unit *mat.Dense) {
	n, d := unit.Dims()
	points, values := in.space.FromUnit(unit), make([]float64, n)
	for a, f := range in.derived {
		var gradients *mat.Dense
		if slopes != nil {
			gradients = linalg.View(slopes, 0, n, in.count()+a*d, in.count()+(a+1)*d)
		}
		f.EvalRows(values, gradients, points)
		for i, value := range values {
			x.RawRowView(i)[len(in.visible)+a] = (value - f.low) / f.span
		}
		for _, j := range f.uses {
			r := in.space[j]
			scale := (r.High - r.Low) / f.span
			if r.Log {
				scale = math.Log(r.High/r.Low) / f.span
			}
			for i := 0; slopes != nil && i < n; i++ {
				slope := &gradients.RawRowView(i)[j]
				if *slope *= scale; r.Log {
					*slope *= points.At(i, j)
				}
			}
		}
	}
}

type inputScratch struct{ x, slopes, meanGrad, varianceGrad mat.Dense }

var inputScratches = sync.Pool{New: func() any { return new(inputScratch) }}

// through calls predict on the inputs of the points, and carries the k
// gradients back to unit coordinates by the chain rule.
func (in *inputs) through(predict func(Moments, *mat.Dense), k int, dst Moments, unit *mat.Dense) {
	if in.plain() {
		predict(dst, unit)
		return
	}
	s := inputScratches.Get().(*inputScratch)
	defer inputScratches.Put(s)
	n, d := unit.Dims()
	inner, width := dst, in.width()
	var slopes *mat.Dense
	if dst.MeanGrad != nil {
		inner.MeanGrad = reshaped(&s.meanGrad, n, k*width)
	}
	if dst.VarianceGrad != nil {
		inner.VarianceGrad = reshaped(&s.varianceGrad, n, k*width)
	}
	if inner != dst {
		slopes = reshaped(&s.slopes, n, in.slopeCount())
	}
	in.fill(reshaped(&s.x, n, width), slopes, unit)
	predict(inner, &s.x)
	for i := range n {
		if dst.Mean != nil && slices.ContainsFunc(s.x.RawRowView(i), numeric.NotFinite) {
			floats.AddConst(math.NaN(), dst.Mean.RawRowView(i))
		}
		for _, pair := range [][2]*mat.Dense{{dst.MeanGrad, inner.MeanGrad}, {dst.VarianceGrad, inner.VarianceGrad}} {
			for c := 0; pair[0] != nil && c < k; c++ {
				in.chain(pair[0].RawRowView(i)[c*d:][:d], pair[1].RawRowView(i)[c*width:][:width], slopes.RawRowView(i))
			}
		}
	}
}

func (in *inputs) chain(byUnit, byInput, slopes []float64) {
	in.pullBack(byInput, slopes)
	clear(byUnit)
	for a, j := range in.visible {
		byUnit[j] = byInput[a]
	}
	for a, f := range in.derived {
		weight, gradient := byInput[len(in.visible)+a], slopes[in.count()+a*len(byUnit):]
		for _, j := range f.uses {
			byUnit[j] += weight * gradient[j]
		}
	}
}

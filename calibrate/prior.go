package calibrate

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

// Joint holds the parts of a prior that tie parameters together.
type Joint struct {
	Constraints []string    `json:"constraints,omitempty" yaml:"constraints,omitempty" jsonschema:"description=Conditions such as a < b outside which the prior is zero."`
	Correlated  *Correlated `json:"correlated,omitempty" yaml:"correlated,omitempty" jsonschema:"description=A multivariate normal prior such as the result of an earlier fit."`
}

// Prior is a normalised density over the parameters that are not fixed or controls. Its
// points are in working coordinates: each parameter's range, on its scale,
// mapped to [0, 1]. A range that reaches below −10⁶ is shifted to keep the digits
// of values near zero: see [Prior.Bounds].
type Prior struct {
	given       []string // the declared parameters, in their own order
	free, fixed []Parameter
	axes        design.Space // of free
	bounds      [][2]float64 // of free, in working coordinates
	marginals   []*marginal  // of free
	shaped      []int        // the marginals that are not nil
	correlated  *correlatedNormal
	constraints []*formula.Formula // of the declared parameters, free ones first
	declared    int                // free parameters that are not nuisances
	// logKept returns the logarithm of the probability that the constraints and
	// the ranges of the correlated normal leave, and its Monte Carlo error.
	logKept func() (value, sd float64)
	scratch *sync.Pool

	joint Joint
	// earlier, if not nil, multiplies all of the above by an earlier likelihood. draws then stand for the whole.
	earlier *Earlier
	draws   *mat.Dense
}

// NewPrior checks the parameters and returns their prior. Mistakes are
// reported as input faults with the key of the setting.
func NewPrior(parameters []Parameter, joint Joint) (*Prior, error) {
	if err := checkParameters(parameters); err != nil {
		return nil, err
	}
	p := &Prior{given: names(parameters), joint: joint, logKept: func() (value, sd float64) { return 0, 0 }}
	for _, parameter := range WithoutControls(parameters) {
		if parameter.Fixed != nil {
			p.fixed = append(p.fixed, parameter)
		} else {
			p.add(parameter.Narrowed())
		}
	}
	if p.declared = len(p.free); p.declared == 0 {
		return nil, fault.Setting("parameters", "there is no free parameter to calibrate")
	}
	p.scratch = &sync.Pool{New: func() any { return new(make([]float64, 2*len(parameters))) }}
	if joint.Correlated != nil {
		var err error
		if p.correlated, err = newCorrelatedNormal(*joint.Correlated, p.free); err != nil {
			return nil, err
		}
	}
	for i, text := range joint.Constraints {
		key := fmt.Sprintf("constraints[%d]", i)
		f, err := formula.Compile(text, append(names(p.free), names(p.fixed)...))
		if err != nil {
			return nil, fault.Setting(key, "%v", err)
		}
		if !f.IsCondition() {
			return nil, fault.Setting(key, "%q is not a condition", text).WithFix("Write a comparison, such as a < b.")
		}
		p.constraints = append(p.constraints, f)
	}
	if p.correlated == nil && p.constraints == nil {
		return p, nil
	}
	if p.keptShare(leastKept, leastKeptTrials) < leastKept/float64(leastKeptTrials) {
		key := "constraints"
		if p.constraints == nil {
			key = "correlated"
		}
		return nil, fault.Setting(key, "less than %g of the prior lies inside the ranges and constraints",
			leastKept/float64(leastKeptTrials)).
			WithFix("Check them, or choose parameters that meet them by construction, such as a and b − a for a < b.")
	}
	p.logKept = sync.OnceValues(func() (value, sd float64) {
		share := p.keptShare(enoughKept, mostKeptTrials)
		return math.Log(share), math.Sqrt((1 - share) / min(enoughKept, share*mostKeptTrials))
	})
	return p, nil
}

// The share of the prior that survives its cuts is counted by Monte Carlo.
const (
	// A prior is refused unless this many of that many draws survive.
	leastKept, leastKeptTrials = 20, 200_000
	// Counting stops at this many survivors, which gives the log evidence to
	// 0.003, or at that many draws, which gives it to 0.05 at the very worst.
	enoughKept, mostKeptTrials = 100_000, 4_000_000
)

func (p *Prior) add(parameter Parameter) {
	m, _ := newMarginal(parameter) // already checked
	if m != nil {
		p.shaped = append(p.shaped, len(p.free))
	}
	p.free = append(p.free, parameter)
	p.axes = append(p.axes, parameter.Axis())
	low, high := forward.Value(parameter.Axis()).Bounds()
	p.marginals, p.bounds = append(p.marginals, m), append(p.bounds, [2]float64{low, high})
}

// with returns the prior extended by independent nuisance parameters. One
// that is named again with the same settings is the same parameter.
func (p *Prior) with(nuisances []Parameter) (*Prior, error) {
	q := *p
	q.free, q.axes, q.bounds = slices.Clip(q.free), slices.Clip(q.axes), slices.Clip(q.bounds)
	q.marginals, q.shaped = slices.Clip(q.marginals), slices.Clip(q.shaped)
	for _, n := range nuisances {
		n = n.Narrowed()
		at := slices.Index(names(q.free), n.Name)
		switch {
		case at >= q.declared && q.free[at].equal(n):
		case at >= 0 || slices.Contains(names(q.fixed), n.Name):
			return nil, fault.Setting("data", "the error model's parameter %s has the name of another, different one", n.Name).
				WithFix("Give it its own name.")
		default:
			q.add(n)
		}
	}
	return &q, nil
}

// Parameters returns the sampled parameters, in the order of a point's columns.
func (p *Prior) Parameters() []Parameter { return slices.Clone(p.free) }

// Names returns the names of the sampled parameters.
func (p *Prior) Names() []string { return names(p.free) }

// Declared returns how many of the sampled parameters come before the error models' nuisances.
func (p *Prior) Declared() int { return p.declared }

// Tied reports whether a constraint, a correlation or an earlier posterior makes parameters depend on each other.
func (p *Prior) Tied() bool { return p.correlated != nil || p.constraints != nil || p.draws != nil }

// Bounds returns the edges of the ranges in working coordinates. Each pair is 1 apart.
func (p *Prior) Bounds() (low, high []float64) {
	low, high = make([]float64, len(p.axes)), make([]float64, len(p.axes))
	for j, b := range p.bounds {
		low[j], high[j] = b[0], b[1]
	}
	return low, high
}

// Values returns the parameter values of points in working coordinates.
func (p *Prior) Values(x mat.Matrix) *mat.Dense {
	var values mat.Dense
	values.Apply(func(_, j int, u float64) float64 { return valueAt(p.axes[j], u) }, x)
	return &values
}

// Working is the inverse of [Prior.Values].
func (p *Prior) Working(values mat.Matrix) *mat.Dense {
	var x mat.Dense
	x.Apply(func(_, j int, value float64) float64 { return workingAt(p.axes[j], value) }, values)
	return &x
}

// LogJacobian returns ln |dθ/dx| at a point x in working coordinates.
// Subtracting it from a log density in x gives the one in parameter values.
func (p *Prior) LogJacobian(x []float64) float64 {
	sum := 0.0
	for j, axis := range p.axes {
		sum += math.Log(jacobian(axis, valueAt(axis, x[j])))
	}
	return sum
}

// FromUnit maps uniform points to draws from the prior before its cuts, and before any [Earlier] data.
func (p *Prior) FromUnit(dst, unit *mat.Dense) {
	dst.Copy(unit)
	for i := range linalg.Rows(dst) {
		p.fromUnit(dst.RawRowView(i))
	}
}

func (p *Prior) fromUnit(x []float64) {
	for j, m := range p.marginals {
		if m != nil {
			x[j] = m.quantile(x[j])
		} else if low := p.bounds[j][0]; low != 0 && (p.correlated == nil || !slices.Contains(p.correlated.columns, j)) {
			x[j] += low
		}
	}
	if p.correlated != nil {
		p.correlated.fromUnit(x)
	}
}

// LogPrior stores each point's log density in dst.
func (p *Prior) LogPrior(dst []float64, x *mat.Dense) { p.gradient(dst, nil, x) }

// gradient is LogPrior with gradients, unless grad is nil.
func (p *Prior) gradient(dst []float64, grad, x *mat.Dense) {
	var scratch []float64
	if p.correlated != nil || p.constraints != nil {
		pooled := p.scratch.Get().(*[]float64)
		defer p.scratch.Put(pooled)
		scratch = *pooled
	}
	logKept, _ := p.logKept()
	for i := range linalg.Rows(x) {
		point, slope := x.RawRowView(i), linalg.Row(grad, i)
		clear(slope)
		if !p.admits(point, scratch) {
			dst[i] = math.Inf(-1)
			continue
		}
		sum := -logKept
		for _, j := range p.shaped {
			value, derivative := p.marginals[j].logDensity(point[j])
			sum += value
			if slope != nil {
				slope[j] = derivative
			}
		}
		if p.correlated != nil {
			sum += p.correlated.logDensity(slope, point, scratch)
		}
		dst[i] = sum
	}
	if p.earlier != nil {
		p.earlier.add(dst, grad, x)
	}
}

// admits reports whether x lies inside the ranges and meets the constraints.
func (p *Prior) admits(x, scratch []float64) bool {
	for j, u := range x {
		if !(u >= p.bounds[j][0] && u <= p.bounds[j][1]) {
			return false
		}
	}
	if p.constraints == nil {
		return true
	}
	values := scratch[:0]
	for j, axis := range p.axes[:p.declared] {
		values = append(values, valueAt(axis, x[j]))
	}
	for _, f := range p.fixed {
		values = append(values, *f.Fixed)
	}
	return !slices.ContainsFunc(p.constraints, func(f *formula.Formula) bool { return f.Eval(values) != 1 })
}

// draw calls keep with each of up to trials draws that survives the cuts,
// until it has wanted of them, and returns the share that survived.
func (p *Prior) draw(seed uint64, wanted, trials int, keep func(x []float64)) float64 {
	random := rng.New(seed, "prior")
	x, scratch := make([]float64, len(p.free)), make([]float64, len(p.free)+len(p.fixed))
	kept, tried := 0, 0
	for ; kept < wanted && tried < trials; tried++ {
		for j := range x {
			x[j] = random.Float64()
		}
		if p.fromUnit(x); p.admits(x, scratch) {
			keep(x)
			kept++
		}
	}
	return float64(kept) / float64(tried)
}

func (p *Prior) keptShare(wanted, trials int) float64 {
	return p.draw(0, wanted, trials, func([]float64) {})
}

// Sample returns n draws from the prior, as parameter values. They are independent, unless it is an [Earlier] posterior.
func (p *Prior) Sample(n int, seed uint64) *mat.Dense {
	var points []float64
	p.draw(seed, n, math.MaxInt, func(x []float64) { points = append(points, x...) })
	sample := p.Values(mat.NewDense(n, len(p.free), points))
	if p.draws != nil {
		p.resample(sample, seed)
	}
	return sample
}

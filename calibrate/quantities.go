package calibrate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	quadrature "gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
)

// reductions turn a curve, with ascending x, into a number.
var reductions = map[string]func(x, y []float64) float64{
	"integral": quadrature.Trapezoidal,
	"mean":     func(x, y []float64) float64 { return quadrature.Trapezoidal(x, y) / (x[len(x)-1] - x[0]) },
	"max":      func(x, y []float64) float64 { _, value := extremum(x, y, floats.MaxIdx(y)); return value },
	"min":      func(x, y []float64) float64 { _, value := extremum(x, y, floats.MinIdx(y)); return value },
	"argmax":   func(x, y []float64) float64 { place, _ := extremum(x, y, floats.MaxIdx(y)); return place },
	"argmin":   func(x, y []float64) float64 { place, _ := extremum(x, y, floats.MinIdx(y)); return place },
}

// extremum refines the one at node i by the parabola through it and its neighbours. The node
// alone would pin the place of a peak to the grid, and hide its uncertainty.
func extremum(x, y []float64, i int) (place, value float64) {
	if math.IsNaN(floats.Sum(y)) {
		return math.NaN(), math.NaN()
	} else if i == 0 || i == len(x)-1 {
		return x[i], y[i]
	}
	left, right := (y[i]-y[i-1])/(x[i]-x[i-1]), (y[i+1]-y[i])/(x[i+1]-x[i])
	if right == 0 { // the edge of a plateau
		return x[i], y[i]
	}
	curvature := (right - left) / (x[i+1] - x[i-1])
	slope := left + curvature*(x[i]-x[i-1])
	return x[i] - slope/(2*curvature), y[i] - slope*slope/(4*curvature)
}

// reductionCall matches one in a formula, or else a name in backticks, so as not to look into that.
var reductionCall = regexp.MustCompile("`[^`]*`|\\b(integral|mean|(?:arg)?(?:max|min))\\s*\\(\\s*(?:`([^`]*)`|([\\pL_][\\pL\\pN_]*))\\s*\\)")

// Operand is a name in the formula of a derived quantity.
type Operand struct {
	// Key is the quantity's setting, such as derived.ratio.
	Key, Name string
	// Reduction is the function, such as integral, of which it is the argument, if any.
	Reduction string
	// Quoted says that it stands between backticks.
	Quoted bool
}

// variable is the name that the operand has in the compiled formula.
func (o Operand) variable() string {
	if o.Reduction == "" {
		return o.Name
	}
	return o.Reduction + "(" + o.Name + ")"
}

// quantity is a derived one, with each reduction in its text made a variable.
type quantity struct {
	Derived
	name, text string
	x          []float64 // nil unless it is a curve
	// The operands by kind. Those that are reserved words may be outputs.
	parameters, derived, outputs, reserved []Operand
}

// quantities are derived ones by name.
type quantities map[string]*quantity

// parseDerived checks all that needs no model. It takes any unknown name for an output.
func parseDerived(derived map[string]Derived, parameters []string) (quantities, error) {
	all := quantities{}
	for _, name := range slices.Sorted(maps.Keys(derived)) {
		q := &quantity{Derived: derived[name], name: name}
		if err := q.check(name, parameters); err != nil {
			return nil, err
		}
		all[name], q.x = q, q.Over.grid()
		q.findOperands(derived, parameters)
		if _, err := q.compile(slices.Concat(q.parameters, q.derived, q.outputs)); err != nil {
			return nil, err
		}
	}
	_, err := all.ordered(slices.Sorted(maps.Keys(all)))
	return all, err
}

func (q *quantity) findOperands(derived map[string]Derived, parameters []string) {
	reduced := map[string]Operand{}
	q.text = reductionCall.ReplaceAllStringFunc(q.Formula, func(call string) string {
		parts := reductionCall.FindStringSubmatch(call)
		o := Operand{Name: parts[2] + parts[3], Reduction: parts[1], Quoted: parts[2] != ""}
		if o.Reduction == "" || slices.Contains(parameters, o.Name) {
			return call
		}
		reduced[o.variable()] = o
		return "`" + o.variable() + "`"
	})
	for _, name := range formula.Names(q.text) {
		o := cmp.Or(reduced[name], Operand{Name: name, Quoted: strings.Contains(q.text, "`"+name+"`")})
		o.Key = "derived." + q.name
		switch _, isDerived := derived[o.Name]; {
		case q.Over != nil && name == q.Over.Name:
		case slices.Contains(parameters, name):
			q.parameters = append(q.parameters, o)
		case formula.Reserved(name) && !o.Quoted:
			q.reserved = append(q.reserved, o)
		case isDerived && o.Name != q.name: // it may have the name of an output that it uses
			q.derived = append(q.derived, o)
		default:
			q.outputs = append(q.outputs, o)
		}
	}
}

// compile returns the formula of the operands and then the curve's variable.
func (q *quantity) compile(operands []Operand) (*formula.Formula, error) {
	variables := lists.Map(operands, Operand.variable)
	if q.Over != nil {
		variables = append(variables, q.Over.Name)
	}
	f, err := formula.Compile(q.text, variables)
	if err != nil {
		return nil, fault.Setting("derived."+q.name, "%v", err)
	}
	return f, nil
}

// ordered returns the named quantities and those that they use, each after its operands.
func (all quantities) ordered(wanted []string) (order []*quantity, _ error) {
	var visit func(path []string, q *quantity) error
	visit = func(path []string, q *quantity) error {
		if slices.Contains(order, q) {
			return nil
		} else if slices.Contains(path, q.name) {
			return fault.Setting("derived."+q.name, "it depends on itself, through %s", fault.List(path[slices.Index(path, q.name)+1:]))
		}
		for _, o := range q.derived {
			switch used := all[o.Name]; {
			case o.Reduction != "" && used.x == nil:
				return fault.Setting(o.Key, "%s takes a curve, and %s is a number", o.Reduction, o.Name)
			case o.Reduction == "" && used.x != nil && !slices.Equal(used.x, q.x):
				return fault.Setting(o.Key, "%s is a curve", o.Name).WithFix("Give both the same `over`, or make it a number, as in integral(%s).", o.Name)
			}
			if err := visit(append(path, q.name), all[o.Name]); err != nil {
				return err
			}
		}
		order = append(order, q)
		return nil
	}
	for _, name := range wanted {
		if err := visit(nil, all[name]); err != nil {
			return nil, err
		}
	}
	return order, nil
}

// numbers lists, sorted, the quantities that are not curves.
func (all quantities) numbers() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].x != nil })
}

// series is the draws of a number, or of a curve at each x.
type series struct {
	x     []float64
	draws [][]float64
}

// reduced returns the operand's series, given that of its name.
func (s series) reduced(o Operand) series {
	if o.Reduction == "" {
		return s
	}
	values, y := make([]float64, len(s.draws[0])), make([]float64, len(s.x))
	for i := range values {
		for k := range y {
			y[k] = s.draws[k][i]
		}
		values[i] = reductions[o.Reduction](s.x, y)
	}
	return series{draws: [][]float64{values}}
}

// derivedDraws returns the draws of the wanted quantities, jointly with a prediction of some rows, whose columns come first.
func (p *Posterior) derivedDraws(ctx context.Context, all quantities, wanted []string, draws *mat.Dense, also Rows, what scope, seed uint64, predictors []Predictor) (map[string]series, *Prediction, error) {
	order, err := all.ordered(wanted)
	if err != nil {
		return nil, nil, err
	}
	uses := map[*quantity][]outputUse{}
	for _, q := range order {
		if uses[q], err = q.resolve(predictors); err != nil {
			return nil, nil, err
		}
		for _, use := range uses[q] {
			also = also.Join(use.rows)
		}
	}
	if len(predictors) == 1 {
		also.Systems = nil
	}
	prediction, err := p.predictRows(ctx, draws, also, what, seed, predictors)
	if err != nil {
		return nil, nil, err
	}
	next := len(also.Observables)
	for _, use := range slices.Concat(slices.Collect(maps.Values(uses))...) {
		next -= len(use.rows.Observables)
	}
	values := map[string]series{}
	for _, q := range order {
		operands := slices.Concat(q.parameters, q.derived)
		inputs := slices.Concat(
			lists.Map(q.parameters, func(o Operand) series { return series{draws: [][]float64{prediction.column(o.Name)}} }),
			lists.Map(q.derived, func(o Operand) series { return values[o.Name].reduced(o) }))
		for _, use := range uses[q] {
			own := series{use.rows.X, lists.Map(lists.Indices(len(use.rows.Observables)), func(k int) []float64 { return mat.Col(nil, next+k, prediction.Simulator) })}
			operands, inputs, next = append(operands, use.Operand), append(inputs, own.reduced(use.Operand)), next+len(own.draws)
		}
		f, err := q.compile(operands)
		if err != nil {
			return nil, nil, err
		}
		values[q.name] = q.evaluate(f, inputs, rows(draws))
	}
	return values, prediction, nil
}

// evaluate returns the formula at n draws of its inputs, each of which is a number or a curve at the quantity's own x.
func (q *quantity) evaluate(f *formula.Formula, inputs []series, n int) series {
	s := series{q.x, make([][]float64, max(1, len(q.x)))}
	parallel.Each(len(s.draws), func(k int) {
		arguments := make([]float64, len(inputs)+1)
		if s.draws[k] = make([]float64, n); q.x != nil {
			arguments[len(inputs)] = q.x[k]
		}
		for i := range n {
			for a, input := range inputs {
				arguments[a] = input.draws[min(k, len(input.draws)-1)][i]
			}
			s.draws[k][i] = f.Eval(arguments)
		}
	})
	return s
}

// outputUse is an operand that is an output, with the rows that give its one value or its curve.
type outputUse struct {
	Operand
	rows Rows
}

// resolve finds the outputs that a formula uses. Once it uses one, any other hides a constant of its name, as in K/pi.
func (q *quantity) resolve(predictors []Predictor) (uses []outputUse, _ error) {
	if q.outputs == nil {
		return nil, nil
	}
	for i, o := range slices.Concat(q.outputs, q.reserved) {
		s, name, err := o.Find(predictors)
		var use outputUse
		if err == nil {
			use, err = q.use(o, s, name)
		}
		if err == nil {
			uses = append(uses, use)
		} else if i < len(q.outputs) {
			return nil, err
		}
	}
	return uses, nil
}

// Find returns the system of an operand that is an output, and its name there. With several systems it is written system/output.
func (o Operand) Find(predictors []Predictor) (Predictor, string, error) {
	if len(predictors) == 1 {
		return predictors[0], o.Name, nil
	}
	for _, s := range predictors {
		if name, ok := strings.CutPrefix(o.Name, s.System+"/"); ok {
			return s, name, nil
		}
	}
	err := fault.Setting(o.Key, "unknown name %q", o.Name)
	if len(predictors) > 0 {
		err = err.WithFix("An output is named with its system, as in `%s/%s` with the backticks.", predictors[0].System, o.Name)
	}
	return Predictor{}, "", err
}

// use returns the rows for an output of a system: itself, its curve at the quantity's x, or its whole curve for a reduction.
func (q *quantity) use(o Operand, s Predictor, name string) (outputUse, error) {
	outputs, err := s.Outputs()
	if err != nil {
		return outputUse{}, err
	}
	var grid []float64
	for _, points := range curve.Find(outputs) {
		if points.Group == name {
			grid = slices.Compact(slices.Sorted(slices.Values(points.X)))
		}
	}
	overControl := q.Over != nil && slices.Contains(names(Controls(s.Parameters)), q.Over.Name)
	m := Measurements{Observables: []string{name}}
	switch {
	case o.Reduction != "" && len(grid) < 2:
		return outputUse{}, fault.Setting(o.Key, "%s takes a curve, and no output or derived curve is named %q", o.Reduction, name)
	case o.Reduction != "":
		m.X = grid
	case grid != nil && q.x != nil && !overControl:
		m.X = q.x
	case grid != nil && !slices.Contains(outputs, name):
		return outputUse{}, fault.Setting(o.Key, "%s is a curve", name).
			WithFix("Take a point of it, as in `%s` with the backticks, or a number such as max(%s).", curve.Name(name, grid[0]), name)
	case overControl:
		m.Observables = slices.Repeat(m.Observables, len(q.x))
	}
	if m.X != nil {
		m.Observables = lists.Map(m.X, func(x float64) string { return curve.Name(name, x) })
	}
	// A simulator that is called directly can be asked at any x, and says so itself if it cannot.
	group, _, _ := curve.Parse(m.Observables[0])
	if _, err := curve.Lookup(m.Observables, outputs); err != nil && (s.Direct == nil || group == "") {
		if group != "" {
			return outputUse{}, fault.Setting(o.Key, "%s", err.(*curve.LookupError).Cause)
		}
		return outputUse{}, fault.Setting(o.Key, "unknown name %q; the nearest known one is %q", name, fault.Nearest(name, append(names(s.Parameters), outputs...)))
	}
	for _, control := range names(Controls(s.Parameters)) {
		value, set := q.At[control]
		values := slices.Repeat([]float64{value}, len(m.Observables))
		if q.Over != nil && q.Over.Name == control && o.Reduction == "" {
			values = q.x
		} else if !set {
			return outputUse{}, fault.Setting(o.Key, "%s depends on the control %s", name, control).
				WithFix("Write {formula: …, at: {%s: VALUE}}.", control)
		}
		m.Controls = append(m.Controls, Control{Name: control, Values: values})
	}
	if err := m.CheckControls(s.Parameters); err != nil {
		return outputUse{}, fault.Setting(o.Key, "%s", err.(*fault.Input).Cause)
	}
	return outputUse{o, Rows{m, slices.Repeat([]string{s.System}, len(m.Observables))}}, nil
}

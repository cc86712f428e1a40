package calibrate

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
)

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
		values[i] = curve.Reductions[o.Reduction](s.x, y)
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
			own := series{use.rows.X, lists.Generate(len(use.rows.Observables), func(k int) []float64 { return mat.Col(nil, next+k, prediction.Simulator) })}
			operands, inputs, next = append(operands, use.Operand), append(inputs, own.reduced(use.Operand)), next+len(own.draws)
		}
		f, err := q.compile(operands)
		if err != nil {
			return nil, nil, err
		}
		values[q.name] = q.evaluate(f, inputs, linalg.Rows(draws))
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

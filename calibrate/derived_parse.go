package calibrate

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/lists"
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

package formula

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/emucal/emucal/internal/fault"
)

// compiler turns the arithmetic subset of expr's syntax tree into a tape.
type compiler struct {
	variables []string
	uses      []int
	depth     int
	tape      tape
}

// compile appends the nodes of a tree, and its root last.
func (c *compiler) compile(tree ast.Node) error {
	if c.depth++; c.depth > MaxDepth {
		return fmt.Errorf("the formula nests more than %d operations", MaxDepth)
	}
	defer func() { c.depth-- }()

	switch n := tree.(type) {
	case *ast.IntegerNode:
		return c.constant(float64(n.Value))
	case *ast.FloatNode:
		return c.constant(n.Value)
	case *ast.IdentifierNode:
		return c.name(n.Value)
	case *ast.StringNode:
		return c.name(n.Value)
	case *ast.UnaryNode:
		if f, ok := prefixOperators[n.Operator]; ok {
			return c.apply(f, n.Node)
		}
	case *ast.BinaryNode:
		f, ok := arithmetic[n.Operator]
		if test, isTest := conditions[n.Operator]; isTest {
			f, ok = step(test), true
		}
		if !ok {
			return fmt.Errorf("formulas have no operator %s", n.Operator)
		}
		return c.apply(f, n.Left, n.Right)
	case *ast.ConditionalNode:
		if n.Cond != n.Exp1 { // the two are one node in `a ?: b`
			return c.apply(choice, n.Cond, n.Exp1, n.Exp2)
		}
		return fmt.Errorf("a choice needs all three parts of %q", "condition ? a : b")
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(callee.Value, n.Arguments)
		}
	}
	return fmt.Errorf("the part at character %d is not arithmetic; a name with brackets, dots or blanks goes between backticks",
		tree.Location().From+1)
}

func (c *compiler) constant(value float64) error {
	c.tape = append(c.tape, node{constant: value, variable: -1})
	return nil
}

// apply compiles the operands and combines them.
func (c *compiler) apply(op *operation, operands ...ast.Node) error {
	roots := make([]int, len(operands))
	for i, operand := range operands {
		if err := c.compile(operand); err != nil {
			return err
		}
		roots[i] = len(c.tape) - 1
	}
	c.combine(op, roots...)
	return nil
}

// combine appends an operation on the given nodes. If they are all constants, it leaves its value in their place.
func (c *compiler) combine(op *operation, operands ...int) {
	if last := c.tape[len(c.tape)-1]; op == power && last.isConstant() && last.constant == 2 {
		op, operands, c.tape = squared, operands[:1], c.tape[:len(c.tape)-1]
	}
	n, constant := node{op: op}, true
	for k, i := range operands {
		n.operands[k], n.varies, constant = i, n.varies || op.backward != nil && c.tape[i].varies, constant && c.tape[i].isConstant()
	}
	if constant {
		value := make([]float64, 1)
		of := func(k int) []float64 { return []float64{c.tape[n.operands[k]].constant} }
		op.forward(value, of(0), of(1), of(2))
		n, c.tape = node{constant: value[0], variable: -1}, c.tape[:operands[0]]
	}
	c.tape = append(c.tape, n)
}

func (c *compiler) name(name string) error {
	if i := slices.Index(c.variables, name); i >= 0 {
		c.uses, c.tape = append(c.uses, i), append(c.tape, node{variable: i, varies: true})
		return nil
	}
	if v, ok := constants[name]; ok {
		return c.constant(v)
	}
	if nearest := fault.Nearest(name, c.variables); nearest != "" {
		return fmt.Errorf("unknown name %q; the nearest known one is %q", name, nearest)
	}
	return fmt.Errorf("unknown name %q", name)
}

func (c *compiler) call(name string, arguments []ast.Node) error {
	if f, ok := functionsOfOne[name]; ok {
		if len(arguments) != 1 {
			return fmt.Errorf("%s takes one argument, not %d", name, len(arguments))
		}
		return c.apply(f, arguments...)
	}
	f, ok := functionsOfTwo[name]
	if !ok {
		return fmt.Errorf("unknown function %q; formulas have %s", name, strings.Join(Functions(), ", "))
	}
	if variadic := name == "min" || name == "max"; len(arguments) < 2 || len(arguments) > 2 && !variadic {
		return fmt.Errorf("%s takes two arguments, not %d", name, len(arguments))
	}
	err := c.compile(arguments[0])
	for _, next := range arguments[1:] {
		soFar := len(c.tape) - 1
		if err = cmp.Or(err, c.compile(next)); err != nil {
			return err
		}
		c.combine(f, soFar, len(c.tape)-1)
	}
	return nil
}

func isCondition(tree ast.Node) bool {
	switch n := tree.(type) {
	case *ast.BinaryNode:
		return conditions[n.Operator] != nil
	case *ast.UnaryNode:
		return n.Operator == "!" || n.Operator == "not"
	}
	return false
}

package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/emucal/emucal/internal/fault"
)

// compiler turns the arithmetic subset of expr's syntax tree into nodes.
type compiler struct {
	variables []string
	uses      []int
	depth     int
}

func (c *compiler) compile(tree ast.Node) (node, error) {
	if c.depth++; c.depth > MaxDepth {
		return node{}, fmt.Errorf("the formula nests more than %d operations", MaxDepth)
	}
	defer func() { c.depth-- }()

	switch n := tree.(type) {
	case *ast.IntegerNode:
		return constant(float64(n.Value)), nil
	case *ast.FloatNode:
		return constant(n.Value), nil
	case *ast.IdentifierNode:
		return c.name(n.Value)
	case *ast.StringNode:
		return c.name(n.Value)
	case *ast.UnaryNode:
		if f, ok := prefixOperators[n.Operator]; ok {
			return c.apply(func(a []node) node { return f.of(a[0]) }, n.Node)
		}
	case *ast.BinaryNode:
		f, ok := arithmetic[n.Operator]
		if test, isTest := conditions[n.Operator]; isTest {
			f, ok = step(test), true
		}
		if !ok {
			return node{}, fmt.Errorf("formulas have no operator %s", n.Operator)
		}
		return c.apply(func(a []node) node { return f.of(a[0], a[1]) }, n.Left, n.Right)
	case *ast.ConditionalNode:
		if n.Cond != n.Exp1 { // the two are one node in `a ?: b`
			return c.apply(func(a []node) node { return choice(a[0], a[1], a[2]) }, n.Cond, n.Exp1, n.Exp2)
		}
		return node{}, fmt.Errorf("a choice needs all three parts of %q", "condition ? a : b")
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(callee.Value, n.Arguments)
		}
	}
	return node{}, fmt.Errorf("the part at character %d is not arithmetic; a name with brackets, dots or blanks goes between backticks",
		tree.Location().From+1)
}

// apply compiles the operands and combines them.
func (c *compiler) apply(combine func([]node) node, operands ...ast.Node) (node, error) {
	nodes := make([]node, len(operands))
	for i, operand := range operands {
		var err error
		if nodes[i], err = c.compile(operand); err != nil {
			return node{}, err
		}
	}
	return combine(nodes), nil
}

func (c *compiler) name(name string) (node, error) {
	if i := slices.Index(c.variables, name); i >= 0 {
		c.uses = append(c.uses, i)
		return variable(i), nil
	}
	if v, ok := constants[name]; ok {
		return constant(v), nil
	}
	if nearest := fault.Nearest(name, c.variables); nearest != "" {
		return node{}, fmt.Errorf("unknown name %q; the nearest known one is %q", name, nearest)
	}
	return node{}, fmt.Errorf("unknown name %q", name)
}

func (c *compiler) call(name string, arguments []ast.Node) (node, error) {
	if f, ok := functionsOfOne[name]; ok {
		if len(arguments) != 1 {
			return node{}, fmt.Errorf("%s takes one argument, not %d", name, len(arguments))
		}
		return c.apply(func(a []node) node { return f.of(a[0]) }, arguments...)
	}
	f, ok := functionsOfTwo[name]
	if !ok {
		return node{}, fmt.Errorf("unknown function %q; formulas have %s", name, strings.Join(Functions(), ", "))
	}
	if variadic := name == "min" || name == "max"; len(arguments) < 2 || len(arguments) > 2 && !variadic {
		return node{}, fmt.Errorf("%s takes two arguments, not %d", name, len(arguments))
	}
	return c.apply(func(a []node) node {
		result := a[0]
		for _, next := range a[1:] {
			result = f.of(result, next)
		}
		return result
	}, arguments...)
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

// Package formula evaluates the arithmetic that users write in a workflow.
//
// A formula has numbers, variables, the constants pi and e, + - * / and ** (or
// ^), the functions listed by [Functions], the comparisons < <= > >= == !=,
// and, or, not (also && || !) and the choice `condition ? a : b`. Every value is
// a float64: 1/2 is 0.5, true is 1 and false is 0. A variable hides a constant or
// a keyword of the same name. A name that is not an identifier goes between backticks.
package formula

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"gonum.org/v1/gonum/mat"
)

const (
	// MaxLength is the longest formula in bytes: some hundreds of terms.
	MaxLength = 10_000
	// MaxDepth bounds the nesting of operations. A sum of n terms is n deep.
	MaxDepth = 1_000
)

// Formula is a compiled expression. Its methods are safe for concurrent use,
// and Eval and Gradient do not allocate.
type Formula struct {
	text      string
	tape      tape
	uses      []int
	condition bool
}

var (
	quotedName = regexp.MustCompile("`[^`]*`")
	// word takes in the bracket of a call, so that a call is never a variable.
	word = regexp.MustCompile(quotedName.String() + `|[\pL_][\pL\pN_]*(\s*\()?`)
)

// quoteKeywords puts backticks around the variables that the parser would take
// for words of its own, such as in, let and nil.
func quoteKeywords(text string, variables []string) string {
	return word.ReplaceAllStringFunc(text, func(name string) string {
		if !slices.Contains(variables, name) {
			return name
		}
		if tree, err := parser.Parse(name); err == nil {
			if _, plain := tree.Node.(*ast.IdentifierNode); plain {
				return name
			}
		}
		return "`" + name + "`"
	})
}

// Compile parses text, whose names must be among variables. The error says what
// is wrong in words meant for the formula's author.
func Compile(text string, variables []string) (*Formula, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the formula has %d characters; the limit is %d", len(text), MaxLength)
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the formula is empty")
	}
	// The parser would take Python's floor division for a comment, and drop the rest.
	if bare := quotedName.ReplaceAllString(text, "_"); strings.Contains(bare, "//") || strings.Contains(bare, "/*") {
		return nil, errors.New("// and /* are not operators; divide with /")
	}
	tree, err := parser.Parse(quoteKeywords(text, variables))
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("cannot read the formula at character %d: %s", syntax.From+1, syntax.Message)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the formula: %w", err)
	}
	c := compiler{variables: variables}
	if err := c.compile(tree.Node); err != nil {
		return nil, err
	}
	slices.Sort(c.uses)
	return &Formula{text: text, tape: c.tape, uses: slices.Compact(c.uses), condition: isCondition(tree.Node)}, nil
}

// Eval returns the formula's value, given one value for each variable that
// [Compile] was told of. Outside a function's domain the value is NaN.
func (f *Formula) Eval(values []float64) float64 { return f.Gradient(nil, values) }

// Gradient stores the derivative with respect to each variable in dst and
// returns the formula's value. At a kink it is the derivative of one side.
func (f *Formula) Gradient(dst, values []float64) float64 {
	var value [1]float64
	clear(dst)
	f.tape.run(value[:], strided{data: dst}, strided{data: values})
	return value[0]
}

// EvalRows is Eval at each row of points, and several times as fast. Unless grad is nil, its rows get the gradients.
func (f *Formula) EvalRows(dst []float64, grad, points *mat.Dense) {
	var gradients strided
	if grad != nil {
		grad.Zero()
		gradients = strided{grad.RawMatrix().Data, grad.RawMatrix().Stride}
	}
	f.tape.run(dst[:points.RawMatrix().Rows], gradients, strided{points.RawMatrix().Data, points.RawMatrix().Stride})
}

// Uses lists, in increasing order, the indices of the variables that occur.
func (f *Formula) Uses() []int { return slices.Clone(f.uses) }

// IsCondition reports whether the formula is a comparison or a logical
// combination, and so has only the values 0 and 1.
func (f *Formula) IsCondition() bool { return f.condition }

// String returns the text that was compiled.
func (f *Formula) String() string { return f.text }

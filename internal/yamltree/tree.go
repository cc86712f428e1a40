// Package yamltree parses YAML into a tree of text with line numbers, within
// limits of size.
package yamltree

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/emucal/emucal/internal/fault"
)

const maxDepth = 32

// Limits bound the size of a document.
type Limits struct {
	Entries int // keys, and items that start with a dash
	Nodes   int // with aliases written out
}

// Kind is the shape of a value.
type Kind int

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// Node is a value of the file, with aliases and merges written out. A scalar is
// the text that was typed: its reader gives it a type.
type Node struct {
	Kind   Kind
	Line   int
	Key    string // under which its parent holds it, if that is a mapping
	Text   string
	Quoted bool
	Items  []*Node
}

// Child returns the value of a key, or a null on line 0 if there is no such key.
func (n *Node) Child(key string) *Node {
	if i := slices.IndexFunc(n.Items, func(c *Node) bool { return c.Key == key }); i >= 0 {
		return n.Items[i]
	}
	return &Node{}
}

// Describe names the value for a message.
func (n *Node) Describe() string {
	return [...]string{Null: "nothing", Scalar: fmt.Sprintf("%q", n.Text), List: "a list", Mapping: "keys and values"}[n.Kind]
}

// LineOf returns the line of a key such as "parameters[2].prior", or of as much
// of it as the file has. A name may itself hold dots and brackets.
func (n *Node) LineOf(key string) int {
	var best *Node
	taken := 0
	for i, c := range n.Items {
		step := c.Key
		if n.Kind == List {
			step = fmt.Sprintf("[%d]", i)
		}
		rest, ok := strings.CutPrefix(key, step)
		if ok && len(step) > taken && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			best, taken = c, len(step)
		}
	}
	if best == nil {
		return n.Line
	}
	return best.LineOf(strings.TrimPrefix(key[taken:], "."))
}

// Parse reads one YAML document. Its errors are input faults without a file.
func Parse(text string, limits Limits) (*Node, error) {
	tokens := lexer.Tokenize(text)
	if err := limits.check(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if cause, ok := errors.AsType[yaml.Error](err); ok && cause.GetToken() != nil {
		return nil, fault.At("", cause.GetToken().Position.Line, "not valid YAML: %s", cause.GetMessage()).
			WithFix(`Indent with spaces, and put quotes around text that holds any of  : , { } [ ] # *`)
	} else if err != nil {
		return nil, fault.At("", 0, "not valid YAML: %v", err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	switch len(documents) {
	case 0:
		return &Node{}, nil
	case 1:
		b := builder{anchors: map[string]*Node{}, limit: limits.Nodes}
		root, err := b.build(documents[0].Body, 0)
		if err != nil {
			return nil, err
		}
		root.Line = 0 // a missing top-level key is on no line
		return root, nil
	}
	return nil, fault.At("", documents[1].Body.GetToken().Position.Line, "a second YAML document starts here").WithFix("Remove the `---`.")
}

// check applies the limits before the parser sees the text, since its cost
// grows with the square of the depth and of the number of entries.
func (l Limits) check(tokens token.Tokens) error {
	const tokensPerNode = 2 // a value and the mark after it
	var brackets, line, dashes, entries int
	for i, t := range tokens {
		if t.Position.Line != line {
			line, dashes = t.Position.Line, 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
			entries++
		case token.MappingValueType:
			entries++
		}
		if entries > l.Entries || i > tokensPerNode*l.Nodes {
			return fault.At("", line, "the file has more than %d keys or %d values", l.Entries, l.Nodes).WithFix("Large data belong in CSV or Arrow tables.")
		}
		if brackets+dashes > maxDepth {
			return tooDeep(line)
		}
	}
	return nil
}

func tooDeep(line int) error {
	return fault.At("", line, "values are nested more than %d deep", maxDepth)
}

type builder struct {
	anchors      map[string]*Node
	nodes, limit int
}

func (b *builder) count(line, depth int) error {
	if depth > maxDepth {
		return tooDeep(line)
	}
	if b.nodes++; b.nodes > b.limit {
		return fault.At("", line, "the file holds more than %d values, with its aliases written out", b.limit)
	}
	return nil
}

func (b *builder) build(source ast.Node, depth int) (*Node, error) {
	if source == nil {
		return &Node{}, nil
	}
	t := source.GetToken()
	n := &Node{Line: t.Position.Line}
	if err := b.count(n.Line, depth); err != nil {
		return nil, err
	}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		value, err := b.build(source.Value, depth)
		b.anchors[source.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if b.anchors[name] == nil {
			return nil, fault.At("", n.Line, "*%s refers to no anchor above it", name).WithFix("If it is a pattern, put it in quotes.")
		}
		return b.clone(b.anchors[name], n.Line, depth)
	case *ast.LiteralNode:
		n.Kind, n.Text, n.Quoted = Scalar, source.Value.Value, true
	case *ast.SequenceNode:
		n.Kind = List
		for _, value := range source.Values {
			item, err := b.build(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
	case *ast.MappingNode:
		return n, b.fill(n, source.Values, depth)
	case *ast.MappingValueNode:
		return n, b.fill(n, []*ast.MappingValueNode{source}, depth)
	case *ast.TagNode, *ast.MappingKeyNode:
		return nil, fault.At("", n.Line, "%s has a meaning in YAML that emucal does not use", t.Value).WithFix("Put the text in quotes.")
	default:
		n.Kind, n.Text, n.Quoted = Scalar, t.Value, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	return n, nil
}

// fill makes n a mapping. Its own keys win over those merged in with <<.
func (b *builder) fill(n *Node, pairs []*ast.MappingValueNode, depth int) error {
	n.Kind = Mapping
	var merged []*Node
	seen := map[string]int{}
	for _, pair := range pairs {
		value, err := b.build(pair.Value, depth+1)
		if err != nil {
			return err
		}
		key, err := b.build(pair.Key, depth+1)
		switch {
		case err != nil:
			return err
		case pair.Key.IsMergeKey() && value.Kind == Mapping:
			merged = append(merged, value.Items...)
		case pair.Key.IsMergeKey() && value.Kind == List:
			for _, item := range value.Items {
				merged = append(merged, item.Items...)
			}
		case key.Kind != Scalar:
			return fault.At("", key.Line, "a key must be text, not %s", key.Describe()).WithFix("Put it in quotes.")
		case seen[key.Text] > 0:
			return fault.At("", key.Line, "the key %q is already on line %d", key.Text, seen[key.Text])
		default:
			value.Key, value.Line, seen[key.Text] = key.Text, key.Line, key.Line
			n.Items = append(n.Items, value)
		}
	}
	for _, item := range merged {
		if seen[item.Key] == 0 {
			n.Items, seen[item.Key] = append(n.Items, item), item.Line
		}
	}
	return nil
}

func (b *builder) clone(n *Node, line, depth int) (*Node, error) {
	if err := b.count(line, depth); err != nil {
		return nil, err
	}
	twin := *n
	twin.Items = make([]*Node, len(n.Items))
	for i, item := range n.Items {
		var err error
		if twin.Items[i], err = b.clone(item, line, depth+1); err != nil {
			return nil, err
		}
	}
	return &twin, nil
}

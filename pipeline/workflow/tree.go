package workflow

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

// Limits of a workflow file. They admit formulas for 10,000 observables.
const (
	maxBytes   = 1 << 20
	maxDepth   = 32
	maxEntries = 15_000 // keys, and items that start with a dash
	maxNodes   = 50_000 // with aliases written out
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// node is a value of the file, with aliases and merges written out. A scalar
// stays the text that was typed until the setting that it is for gives it a type.
type node struct {
	kind   kind
	line   int
	key    string // under which its parent holds it, if that is a mapping
	text   string
	quoted bool
	items  []*node
	tried  []string // the forms that it turned out not to have
}

func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.items, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.items[i]
	}
	return nil
}

// describe names the value for a message.
func (n *node) describe() string {
	return [...]string{null: "nothing", scalar: fmt.Sprintf("%q", n.text), list: "a list", mapping: "keys and values"}[n.kind]
}

// lineOf returns the line of a key such as "parameters[2].prior", or of as much
// of it as the file has. A name may itself hold dots and brackets.
func (n *node) lineOf(key string) int {
	var best *node
	taken := 0
	for i, c := range n.items {
		step := c.key
		if n.kind == list {
			step = fmt.Sprintf("[%d]", i)
		}
		rest, ok := strings.CutPrefix(key, step)
		if ok && len(step) > taken && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			best, taken = c, len(step)
		}
	}
	if best == nil {
		return n.line
	}
	return best.lineOf(strings.TrimPrefix(key[taken:], "."))
}

// parseTree reads YAML text, within the limits.
func parseTree(text string) (*node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkSize(tokens); err != nil {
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
		return nil, fault.At("", 0, "the file is empty").WithFix("`emucal init DIR` writes a workflow to start from.")
	case 1:
		b := builder{anchors: map[string]*node{}}
		root, err := b.build(documents[0].Body, 0)
		if err != nil {
			return nil, err
		}
		root.line = 0 // a missing top-level key is on no line
		return root, nil
	}
	return nil, fault.At("", documents[1].Body.GetToken().Position.Line, "a second YAML document starts here").WithFix("Remove the `---`.")
}

// checkSize applies the limits before the parser sees the text, since its cost
// grows with the square of the depth and of the number of entries.
func checkSize(tokens token.Tokens) error {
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
		if entries > maxEntries || i > tokensPerNode*maxNodes {
			return fault.At("", line, "the file has more than %d keys or %d values", maxEntries, maxNodes).WithFix("Large data belong in tables.")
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
	anchors map[string]*node
	nodes   int
}

func (b *builder) count(line, depth int) error {
	if depth > maxDepth {
		return tooDeep(line)
	}
	if b.nodes++; b.nodes > maxNodes {
		return fault.At("", line, "the file holds more than %d values, with its aliases written out", maxNodes)
	}
	return nil
}

func (b *builder) build(source ast.Node, depth int) (*node, error) {
	if source == nil {
		return &node{}, nil
	}
	t := source.GetToken()
	n := &node{line: t.Position.Line}
	if err := b.count(n.line, depth); err != nil {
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
			return nil, fault.At("", n.line, "*%s refers to no anchor above it", name).WithFix("If it is a pattern, put it in quotes.")
		}
		return b.clone(b.anchors[name], n.line, depth)
	case *ast.LiteralNode:
		n.kind, n.text, n.quoted = scalar, source.Value.Value, true
	case *ast.SequenceNode:
		n.kind = list
		for _, value := range source.Values {
			item, err := b.build(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *ast.MappingNode:
		return n, b.fill(n, source.Values, depth)
	case *ast.MappingValueNode:
		return n, b.fill(n, []*ast.MappingValueNode{source}, depth)
	case *ast.TagNode, *ast.MappingKeyNode:
		return nil, fault.At("", n.line, "%s has a meaning in YAML that workflows do not use", t.Value).WithFix("Put the text in quotes.")
	default:
		n.kind, n.text, n.quoted = scalar, t.Value, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	return n, nil
}

// fill makes n a mapping. Its own keys win over those merged in with <<.
func (b *builder) fill(n *node, pairs []*ast.MappingValueNode, depth int) error {
	n.kind = mapping
	var merged []*node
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
		case pair.Key.IsMergeKey() && value.kind == mapping:
			merged = append(merged, value.items...)
		case pair.Key.IsMergeKey() && value.kind == list:
			for _, item := range value.items {
				merged = append(merged, item.items...)
			}
		case key.kind != scalar:
			return fault.At("", key.line, "a key must be text, not %s", key.describe()).WithFix("Put it in quotes.")
		case seen[key.text] > 0:
			return fault.At("", key.line, "the key %q is already on line %d", key.text, seen[key.text])
		default:
			value.key, value.line, seen[key.text] = key.text, key.line, key.line
			n.items = append(n.items, value)
		}
	}
	for _, item := range merged {
		if seen[item.key] == 0 {
			n.items, seen[item.key] = append(n.items, item), item.line
		}
	}
	return nil
}

func (b *builder) clone(n *node, line, depth int) (*node, error) {
	if err := b.count(line, depth); err != nil {
		return nil, err
	}
	twin := *n
	twin.items = make([]*node, len(n.items))
	for i, item := range n.items {
		var err error
		if twin.items[i], err = b.clone(item, line, depth+1); err != nil {
			return nil, err
		}
	}
	return &twin, nil
}

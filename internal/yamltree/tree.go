// Package yamltree parses YAML into a tree of text with line numbers, within
// limits of size.
package yamltree

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/emucal/emucal/internal/fault"
)

const maxDepth = 32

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

// Parse reads one YAML document of up to maxNodes values, counted with its aliases
// written out. Its errors are input faults without a file.
func Parse(text string, maxNodes int) (*Node, error) {
	root, b := &Node{}, builder{limit: maxNodes}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			root.Line = 0 // a missing top-level key is on no line
			return root, nil
		} else if err != nil {
			return nil, invalid(err)
		}
		n, err := b.build(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case root.Kind == Null:
			root = n
		case n.Kind != Null:
			return nil, fault.At("", n.Line, "a second YAML document starts here").WithFix("Remove the `---`.")
		}
	}
}

// invalid words the parser's error for someone who does not know YAML.
func invalid(err error) error {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return fault.At("", 0, "not valid YAML: %v", err)
	case strings.HasPrefix(cause.Message, "unknown anchor '"):
		return fault.At("", cause.Mark.Line, "*%s refers to no anchor above it", strings.Split(cause.Message, "'")[1]).WithFix("If it is a pattern, put it in quotes.")
	case strings.HasPrefix(cause.Message, "exceeded max depth"):
		return tooDeep(cause.Mark.Line)
	}
	return fault.At("", cause.Mark.Line, "not valid YAML: %s", cause.Message).
		WithFix(`Indent with spaces, and put quotes around text that is a lone - or holds any of  : , { } [ ] # *`)
}

func tooDeep(line int) error {
	return fault.At("", line, "values are nested more than %d deep", maxDepth)
}

type builder struct{ nodes, limit int }

func (b *builder) build(source *yaml.Node, depth int) (*Node, error) {
	n := &Node{Line: source.Line}
	switch b.nodes++; {
	case depth > maxDepth:
		return nil, tooDeep(n.Line)
	case b.nodes > b.limit:
		return nil, fault.At("", n.Line, "the file holds more than %d values, with its aliases written out", b.limit).WithFix("Large data belong in CSV or Arrow tables.")
	case source.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(source.Tag, "!!"):
		return nil, fault.At("", n.Line, "%s has a meaning in YAML that emucal does not use", source.Tag).WithFix("Put the text in quotes.")
	case source.Kind == yaml.AliasNode:
		return b.build(source.Alias, depth)
	case source.Kind == yaml.MappingNode:
		return n, b.fill(n, source.Content, depth)
	case source.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, value := range source.Content {
			item, err := b.build(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
	case source.ShortTag() != "!!null":
		n.Kind, n.Text, n.Quoted = Scalar, source.Value, source.Style != 0
	}
	return n, nil
}

// fill makes n a mapping. Its own keys win over those merged in with <<.
func (b *builder) fill(n *Node, keysAndValues []*yaml.Node, depth int) error {
	n.Kind = Mapping
	var merged []*Node
	seen := map[string]int{}
	for pair := range slices.Chunk(keysAndValues, 2) {
		key, errKey := b.build(pair[0], depth+1)
		value, errValue := b.build(pair[1], depth+1)
		switch isMerge := pair[0].ShortTag() == "!!merge"; {
		case errKey != nil || errValue != nil:
			return cmp.Or(errKey, errValue)
		case isMerge && value.Kind == Mapping:
			merged = append(merged, value.Items...)
		case isMerge && value.Kind == List:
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

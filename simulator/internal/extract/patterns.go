package extract

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/table"
)

// Patterns reads each observable from the last match of its regular expression,
// in which ^ and $ stand for the ends of a line. It is an error if the same text
// comes again later with a value that the expression does not match.
func Patterns(expressions map[string]string) (Func, error) {
	names := slices.Sorted(maps.Keys(expressions))
	patterns := make([]pattern, len(names))
	for i, name := range names {
		var err error
		if patterns[i], err = compile("(?m)" + expressions[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if groups := patterns[i].exact.NumSubexp(); groups < 1 || groups > 2 {
			return nil, fmt.Errorf(`%s has %d groups, but needs one around the value, as in 'mass = (\S+)', and may have one around its error`, name, groups)
		}
	}
	return func(text string) ([]Value, error) {
		values := make([]Value, len(names))
		for i, name := range names {
			var err error
			if values[i], err = patterns[i].read(name, text); err != nil {
				return nil, err
			}
		}
		return values, nil
	}, nil
}

// Points reads a point of a curve, named like v[0.5], from every match of each
// expression. The group x, given by its name or number, holds the coordinate, and
// the others the value and perhaps its error.
func Points(expressions map[string]string, x string) (Func, error) {
	names := slices.Sorted(maps.Keys(expressions))
	patterns, places := make([]*regexp.Regexp, len(names)), make([]int, len(names))
	for i, name := range names {
		var err error
		if patterns[i], err = regexp.Compile("(?m)" + expressions[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if places[i], err = strconv.Atoi(x); err != nil {
			places[i] = patterns[i].SubexpIndex(x)
		}
		if groups := patterns[i].NumSubexp(); groups < 2 || groups > 3 || places[i] < 1 || places[i] > groups {
			return nil, fmt.Errorf(`%s needs the group %s around x and one around the value, as in 't = (\S+) v = (\S+)' with x: 1`, name, x)
		}
	}
	return func(text string) (values []Value, _ error) {
		for i, name := range names {
			matches := patterns[i].FindAllStringSubmatch(text, -1)
			if matches == nil {
				return nil, fmt.Errorf("nothing matches the pattern of %s", name)
			}
			for _, groups := range matches {
				at, errX := table.ParseNumber(groups[places[i]])
				v, err := parse(curve.Name(name, at), slices.Delete(groups, places[i], places[i]+1)[1:]...)
				if err = cmp.Or(errX, err); err != nil {
					return nil, fmt.Errorf("for %s, %w", name, err)
				}
				values = append(values, v)
			}
		}
		return values, nil
	}, nil
}

// pattern is a user's expression, and two that find where it should have matched.
type pattern struct {
	exact *regexp.Regexp
	loose *regexp.Regexp // with any word in the place of each group
	label *regexp.Regexp // what precedes the value; nil if that holds no literal text
}

func compile(expression string) (p pattern, err error) {
	if p.exact, err = regexp.Compile(expression); err != nil {
		return p, err
	}
	tree, _ := syntax.Parse(expression, syntax.Perl) // it has compiled
	if label := labelOf(tree); label != nil {
		if p.label, err = regexp.Compile(label.String()); err != nil {
			return p, err
		}
	}
	loosen(tree)
	p.loose, err = regexp.Compile(tree.String())
	return p, err
}

var anyWord, _ = syntax.Parse(`\S+`, syntax.Perl)

func loosen(tree *syntax.Regexp) {
	if tree.Op == syntax.OpCapture {
		tree.Sub = []*syntax.Regexp{anyWord}
		return
	}
	for _, part := range tree.Sub {
		loosen(part)
	}
}

// labelOf cuts an expression after the last literal text before its first group.
func labelOf(tree *syntax.Regexp) (label *syntax.Regexp) {
	for i, part := range tree.Sub {
		if tree.Op != syntax.OpConcat || part.MaxCap() > 0 {
			break
		}
		if text := strings.TrimRight(string(part.Rune), " \t"); part.Op == syntax.OpLiteral && text != "" {
			last := &syntax.Regexp{Op: syntax.OpLiteral, Flags: part.Flags, Rune: []rune(text)}
			label = &syntax.Regexp{Op: syntax.OpConcat, Sub: append(slices.Clone(tree.Sub[:i]), last)}
		}
	}
	return label
}

func (p pattern) read(name, text string) (Value, error) {
	matches := p.exact.FindAllStringSubmatchIndex(text, -1)
	if matches == nil {
		return Value{}, fmt.Errorf("nothing matches the pattern of %s", name)
	}
	last := matches[len(matches)-1]
	if later, found := p.missed(text, last); found {
		return Value{}, fmt.Errorf("the last value of %s does not match its pattern: %.80q", name, later)
	}
	group := func(template string) string { return string(p.exact.ExpandString(nil, template, text, last)) }
	v, err := parse(name, group("$1"), group("$2"))
	if err != nil {
		return v, fmt.Errorf("for %s, %w", name, err)
	}
	return v, nil
}

var (
	// brokenOff matches a number after which the line ends where its error should be.
	brokenOff = regexp.MustCompile(`^[\s=:]*` + number + `\s*(\+/?-?|±)\s*$`)
	// beginsNumber matches the start of a value that has at least that much right.
	beginsNumber = regexp.MustCompile(`^[\s=:]*` + number + `(\s|[,;)]|$)`)
)

// missed finds a value beyond the last match that the expression has passed over.
func (p pattern) missed(text string, last []int) (string, bool) {
	start := strings.LastIndexByte(text[:last[0]], '\n') + 1 // so that ^ keeps its meaning
	text, end := text[start:], last[1]-start
	for _, at := range p.loose.FindAllStringSubmatchIndex(text, -1) {
		if at[0] >= end && at[2] >= 0 && meantAsValue.MatchString(text[at[2]:at[3]]) {
			return text[at[0]:at[1]], true
		}
	}
	if p.label == nil {
		return "", false
	}
	const longestValue = 200
	for _, at := range p.label.FindAllStringIndex(text, -1) {
		rest, _, ended := strings.Cut(text[at[1]:min(at[1]+longestValue, len(text))], "\n")
		label := text[at[0]:at[1]]
		switch {
		case at[0] < end || continuesName(label, rest):
		case beginsNumber.MatchString(rest):
			// A line that goes on otherwise than the expression tells of something else.
			if brokenOff.MatchString(rest) || !ended && len(rest) < longestValue {
				return label + rest, true
			}
		case strings.HasSuffix(label, "=") || meantAsValue.MatchString(rest):
			return label + rest, true
		}
	}
	return "", false
}

func continuesName(label, rest string) bool {
	return rest != "" && !strings.Contains(afterName, rest[:1]) && !strings.Contains(afterName, label[len(label)-1:])
}

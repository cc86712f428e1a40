// Package extract finds named numbers in what programs write.
package extract

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/table"
)

// Value is one observable of a run. Error is NaN if none was given.
type Value struct {
	Name         string
	Value, Error float64
}

// Func reads the values in a text.
type Func func(text string) ([]Value, error)

// Text drops a byte-order mark and gives every line the same ending.
func Text(raw []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(raw), "\ufeff"))
}

// parse reads a value and, if there is a second text, its error.
func parse(name string, texts ...string) (v Value, err error) {
	v = Value{Name: name, Error: math.NaN()}
	if v.Value, err = table.ParseNumber(texts[0]); err == nil && len(texts) > 1 && texts[1] != "" {
		v.Error, err = table.ParseNumber(texts[1])
	}
	return v, err
}

// holdsContent is false for a comment, and for a line of nothing but separators.
func holdsContent(line string) bool { return strings.Trim(line, ",;") != "" && line[0] != '#' }

func isNumber(text string) bool {
	_, err := table.ParseNumber(text)
	return err == nil
}

// Patterns reads each observable from the last match of its regular expression,
// in which ^ and $ stand for the ends of a line.
func Patterns(patterns map[string]string) (Func, error) {
	names := slices.Sorted(maps.Keys(patterns))
	compiled := make([]*regexp.Regexp, len(names))
	for i, name := range names {
		var err error
		if compiled[i], err = regexp.Compile("(?m)" + patterns[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if groups := compiled[i].NumSubexp(); groups < 1 || groups > 2 {
			return nil, fmt.Errorf(`%s has %d groups, but needs one around the value, as in 'mass = (\S+)', and may have one around its error`, name, groups)
		}
	}
	return func(text string) ([]Value, error) {
		values := make([]Value, len(names))
		for i, name := range names {
			matches := compiled[i].FindAllStringSubmatch(text, -1)
			if matches == nil {
				return nil, fmt.Errorf("nothing matches the pattern of %s", name)
			}
			var err error
			if values[i], err = parse(name, matches[len(matches)-1][1:]...); err != nil {
				return nil, fmt.Errorf("for %s, %w", name, err)
			}
		}
		return values, nil
	}, nil
}

// Package extract finds named numbers in what programs write.
package extract

import (
	"math"
	"regexp"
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

// afterName holds the characters that may follow a value's name.
const afterName = " \t=:,;*-"

// meantAsValue matches the text after a name if a value should stand there, be it
// readable or not, and does not match where a sentence goes on.
var meantAsValue = regexp.MustCompile(`^\s*(=|[:,;]?\s*"?([-+−.]*($|[\d*#?])|[-+]?` + noValue + `\b))`)

// noValue matches the words that programs print in the place of a number.
const noValue = `(?i:nan[qs]?|inf|infinity|n/?a|none|null|nil|undefined|(over|under)flow|failed|error$)`

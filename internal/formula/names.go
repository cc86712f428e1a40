package formula

import (
	"regexp"
	"slices"
	"strings"
)

// numberOrWord takes in numbers, so that the exponent of 1e3 is never a name.
var numberOrWord = regexp.MustCompile(`\d[\d_.]*([eE][+-]?\d+)?|` + word.String())

// Names lists, sorted, what a text may use as variables: its names that are not calls. It needs no list of the known ones.
func Names(text string) (names []string) {
	for _, name := range numberOrWord.FindAllString(text, -1) {
		if quoted := name[0] == '`'; quoted || !strings.HasSuffix(name, "(") && (name[0] < '0' || name[0] > '9') {
			names = append(names, strings.Trim(name, "`"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Reserved reports whether a name means something in a formula unless a variable hides it.
func Reserved(name string) bool {
	_, isConstant := constants[name]
	return isConstant || slices.Contains([]string{"and", "or", "not", "true", "false"}, name)
}

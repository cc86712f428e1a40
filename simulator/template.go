package simulator

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// template is a text in which {NAME}, {seed} and {workflow} are filled in. Any
// other braces are text, since input files and scripts are full of them, and what
// is filled in is never looked at again.
type template []func(point []float64, seed uint64) string

var (
	braced = regexp.MustCompile(`\{[^{}\n]+\}`)
	// formatted matches x:10.4f, for programs that read fixed columns or integers.
	formatted = regexp.MustCompile(`^(.+):(\d{0,2}(?:\.\d{1,2})?)([deEfg])$`)
)

// ownNames are filled in besides the parameters.
var ownNames = []string{"seed", "workflow"}

func (s Setup) placeholderNames() []string { return slices.Concat(ownNames, s.Parameters) }

func parseTemplate(text string, setup Setup) template {
	var (
		t       template
		written int
	)
	names := setup.placeholderNames()
	for _, span := range braced.FindAllStringIndex(text, -1) {
		if name, format := placeholder(text, span, names); name != "" {
			t = append(t, literal(text[written:span[0]]), filler(name, format, setup))
			written = span[1]
		}
	}
	return append(t, literal(text[written:]))
}

func literal(text string) func([]float64, uint64) string {
	return func([]float64, uint64) string { return text }
}

// placeholder returns the name and format in the braces at span, or no name if
// they are text. A shell's ${NAME} is text.
func placeholder(text string, span []int, names []string) (name, format string) {
	name = text[span[0]+1 : span[1]-1]
	if strings.HasSuffix(text[:span[0]], "$") {
		return "", ""
	}
	if slices.Contains(names, name) {
		return name, ""
	}
	parts := formatted.FindStringSubmatch(name)
	if parts != nil && (slices.Contains(names[len(ownNames):], parts[1]) || parts[1] == "seed" && parts[3] == "d") {
		return parts[1], parts[2] + parts[3]
	}
	return "", ""
}

func filler(name, format string, setup Setup) func([]float64, uint64) string {
	if j := slices.Index(setup.Parameters, name); j >= 0 {
		return func(point []float64, _ uint64) string { return formatValue(format, point[j]) }
	}
	if name == "seed" {
		return func(_ []float64, seed uint64) string { return fmt.Sprintf("%"+cmp.Or(format, "d"), seed) }
	}
	return literal(setup.Dir)
}

func formatValue(format string, v float64) string {
	switch {
	case format == "":
		return formatNumber(v)
	case strings.HasSuffix(format, "d"):
		return fmt.Sprintf("%"+format, int64(math.Round(v)))
	}
	return fmt.Sprintf("%"+format, v)
}

// formatNumber writes the fewest digits that give back the same number.
func formatNumber(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

func (t template) fill(point []float64, seed uint64) string {
	var text strings.Builder
	for _, part := range t {
		text.WriteString(part(point, seed))
	}
	return text.String()
}

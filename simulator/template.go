package simulator

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/fault"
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

func parseTemplate(text string, setup Setup) template {
	var (
		t       template
		written int
	)
	places := placesOf(setup.Parameters)
	for _, span := range braced.FindAllStringIndex(text, -1) {
		if fill := placeholder(text[span[0]+1:span[1]-1], places, setup.Dir); fill != nil {
			t = append(t, literal(text[written:span[0]]), fill)
			written = span[1]
		}
	}
	return append(t, literal(text[written:]))
}

func literal(text string) func([]float64, uint64) string {
	return func([]float64, uint64) string { return text }
}

func placeholder(name string, places map[string]int, dir string) func([]float64, uint64) string {
	if j, ok := places[name]; ok {
		return func(point []float64, _ uint64) string { return formatNumber(point[j]) }
	}
	switch name {
	case "seed":
		return func(_ []float64, seed uint64) string { return strconv.FormatUint(seed, 10) }
	case "workflow":
		return literal(dir)
	}
	parts := formatted.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	j, isParameter := places[parts[1]]
	verb := "%" + parts[2] + parts[3]
	switch {
	case isParameter && parts[3] == "d":
		return func(point []float64, _ uint64) string { return fmt.Sprintf(verb, int64(math.Round(point[j]))) }
	case isParameter:
		return func(point []float64, _ uint64) string { return fmt.Sprintf(verb, point[j]) }
	case parts[1] == "seed" && parts[3] == "d":
		return func(_ []float64, seed uint64) string { return fmt.Sprintf(verb, seed) }
	}
	return nil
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

var lonePlaceholder = regexp.MustCompile(`^(?:-[-\w]+=)?\{(\w+)\}$`)

// checkPlaceholder refuses an argument that can only be a misspelt placeholder,
// which a C program would read as 0.
func checkPlaceholder(key, argument string, setup Setup) error {
	known := append([]string{"seed", "workflow"}, setup.Parameters...)
	parts := lonePlaceholder.FindStringSubmatch(argument)
	if parts == nil || slices.Contains(known, parts[1]) {
		return nil
	}
	return fault.Setting(key, "{%s} is not a parameter", parts[1]).WithFix("The nearest is {%s}.", fault.Nearest(parts[1], known))
}

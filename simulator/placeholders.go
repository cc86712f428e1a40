package simulator

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
)

// CheckPlaceholders refuses what would keep a parameter's value from the simulator
// of a workflow in dir: a misspelt placeholder, or a format that rounds it away.
func (c Config) CheckPlaceholders(dir string, space design.Space) error {
	found := c.findBraces(Setup{Dir: dir, Parameters: space.Names()})
	if err := found.checkSpelling(); err != nil {
		return err
	}
	for _, r := range space {
		if err := checkRounding(r, found.filled[r.Name]); err != nil {
			return err
		}
	}
	return nil
}

// braces are the placeholders in a program's arguments and templates, and the
// other texts in braces.
type braces struct {
	names  []string           // that are filled in
	filled map[string][]brace // by name
	others []brace
}

// brace is the text from { to }, and where it stands.
type brace struct {
	key, text  string // the setting, and all of its argument or template
	file       string // of a template
	start, end int
	format     string // of a placeholder
}

func (b brace) String() string { return b.text[b.start:b.end] }

func (b brace) refuse(format string, args ...any) *fault.Input {
	place := ""
	if b.file != "" {
		place = fmt.Sprintf("in line %d of %s, ", 1+strings.Count(b.text[:b.start], "\n"), b.file)
	}
	return fault.Setting(b.key, "%s%v %s", place, b, fmt.Sprintf(format, args...))
}

func (c Config) findBraces(setup Setup) braces {
	found := braces{names: setup.placeholderNames(), filled: map[string][]brace{}}
	scan := func(b brace) {
		for _, span := range braced.FindAllStringIndex(b.text, -1) {
			b.start, b.end = span[0], span[1]
			var name string
			if name, b.format = placeholder(b.text, span, found.names); name == "" {
				found.others = append(found.others, b)
			} else {
				found.filled[name] = append(found.filled[name], b)
			}
		}
		for _, span := range unclosed.FindAllStringIndex(b.text, -1) {
			b.start, b.end = span[0], span[1]
			found.others = append(found.others, b)
		}
	}
	key, argv := "simulator.command", c.Command
	if c.Dakota != nil {
		key, argv = "simulator.dakota.driver", c.Dakota.Driver
	}
	for i, argument := range argv {
		scan(brace{key: fmt.Sprintf("%s[%d]", key, i), text: argument})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Templates)) {
		text, _, _ := readBounded(resolve(setup.Dir, c.Templates[name])) // Open reports one that is missing
		scan(brace{key: "simulator.templates." + name, text: string(text), file: c.Templates[name]})
	}
	return found
}

var (
	// likePlaceholder matches a name in braces, perhaps with something like a format.
	likePlaceholder = regexp.MustCompile(`^\{\s*(\pL[^:!;$"']*?)\s*([:!][-+#%<>^\d.]*[a-zA-Z]?[\d.]*|: [\d.]+[a-zA-Z])?\s*[})\]]?$`)
	unclosed        = regexp.MustCompile(`(?m)\{\pL\w*[)\]]?$`)
	identifier      = regexp.MustCompile(`^\pL[\pL\d_]*$`)
	// optionName matches what precedes the value in --rate=, r= or a bare argument.
	optionName     = regexp.MustCompile(`^(-\pL|[-\w.:]+=)?$`)
	awkStatement   = regexp.MustCompile(`^(print|next|nextfile|exit|getline|break|continue|return)$`)
	parametersFile = regexp.MustCompile(`parameters\.json|params\.in`)
)

// checkSpelling refuses the braces that were meant as placeholders. Scripts and
// input files have braces of their own, so a name counts only if it is an
// argument's whole value, is close to a known one, or is assigned where a parameter
// is missing.
func (found braces) checkSpelling() error {
	missing := slices.DeleteFunc(slices.Clone(found.names[len(ownNames):]), func(name string) bool { return found.filled[name] != nil })
	someMissing := len(missing) > 0 && len(missing) < len(found.names)-len(ownNames)
	var scripts map[string]*script
	for _, b := range found.others {
		parts := likePlaceholder.FindStringSubmatch(b.String())
		if parts == nil || awkStatement.MatchString(parts[1]) {
			continue
		}
		if scripts[b.key] == nil {
			scripts = map[string]*script{b.key: readScript(b.text)}
		}
		word, format, before, s := parts[1], parts[2], b.text[:b.start], scripts[b.key]
		name, near := nearName(word, found.names)
		whole := b.file == "" && b.end == len(b.text) && optionName.MatchString(before) && identifier.MatchString(word)
		switch {
		case s.readsParameters:
		case strings.HasSuffix(before, "$"):
			if format == "" && slices.Contains(missing, word) {
				return b.refuse("is left for a shell, and nothing fills in %s", word).
					WithFix("Write {%s} for the parameter, or $%s for a variable of the shell.", word, word)
			}
		case word == name && format != "":
			return b.refuse("has no format that emucal knows").WithFix("Write it like {%[1]s}, {%[1]s:10.4f}, {%[1]s:.6e} or {%[1]s:d}.", name)
		case near && (!s.words[word] || slices.Contains(missing, name) || found.filled[name] == nil && strings.EqualFold(word, name)), whole:
			return b.refuse("is not a parameter").WithFix("The nearest is {%s}.", name)
		case someMissing && identifier.MatchString(word) && strings.HasSuffix(strings.TrimRight(before, " \t"), "="):
			return b.refuse("is not a parameter").WithFix("Nothing fills in {%s}.", fault.Nearest(word, missing))
		}
	}
	return nil
}

// script is what an argument or template shows of having variables of its own.
type script struct {
	readsParameters bool
	words           map[string]bool // those that stand outside braces
}

var wordOrBraces = regexp.MustCompile(`\{[^{}\n]+\}|\pL[\pL\d_]*`)

func readScript(text string) *script {
	s := &script{readsParameters: parametersFile.MatchString(text), words: map[string]bool{}}
	for _, word := range wordOrBraces.FindAllString(text, -1) {
		s.words[word] = true
	}
	return s
}

// nearName returns the name that is most like word, and whether a slip of the
// keyboard explains the difference: letter case, letters in another order, or an
// edit to one letter in three.
func nearName(word string, names []string) (string, bool) {
	if slices.Contains(names, word) {
		return word, true
	}
	name := fault.Nearest(word, names)
	a, b := strings.ToLower(word), strings.ToLower(name)
	letters := slices.Sorted(slices.Values([]rune(b)))
	return name, 3*levenshtein.ComputeDistance(a, b) <= len(letters) || slices.Equal(slices.Sorted(slices.Values([]rune(a))), letters)
}

// maxRounding is the part of its range by which a format may move a parameter.
// That asks for 50 distinct values on the range's scale.
const maxRounding = 0.01

// checkRounding refuses a parameter if all its placeholders are too coarse. One
// that is written as an integer is meant to have few values, but not a single one.
func checkRounding(r design.Range, placeholders []brace) error {
	if len(placeholders) == 0 || r.Low >= r.High || slices.ContainsFunc(placeholders, func(b brace) bool {
		if strings.HasSuffix(b.format, "d") {
			return math.Round(r.Low) != math.Round(r.High)
		}
		return rounding(r, b.format) <= maxRounding
	}) {
		return nil
	}
	b, digits := placeholders[0], 3
	for digits < 16 && rounding(r, fmt.Sprintf(".%de", digits)) > maxRounding/10 {
		digits++
	}
	width, _, _ := strings.Cut(b.format[:len(b.format)-1], ".")
	return b.refuse("rounds %s too coarsely for its range, which it writes as %s to %s", r.Name,
		strings.TrimSpace(formatValue(b.format, r.Low)), strings.TrimSpace(formatValue(b.format, r.High))).
		WithFix("Write {%s:%s.%de}, or {%[1]s} for all its digits.", r.Name, width, digits)
}

// rounding returns the most that a format moves a value, in unit coordinates.
func rounding(r design.Range, format string) (most float64) {
	const steps = 1009 // a prime, so that the points are not round numbers
	for i := range steps + 1 {
		u := float64(i) / steps
		written, _ := strconv.ParseFloat(strings.TrimSpace(formatValue(format, r.FromUnit(u))), 64)
		most = max(most, math.Abs(r.ToUnit(written)-u))
	}
	return most
}

package extract

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// labelled takes a line apart: a name, which may be quoted, then a value and
// perhaps an error. The name is as short as it can be, and so may hold blanks
// only if no number follows one. A comma parts the numbers only if one also
// follows the name: in "y 1,5" it is a decimal mark, and the line is not read.
var labelled = []*regexp.Regexp{
	separatedBy(","),
	separatedBy(";"),
	regexp.MustCompile(`^("[^"]+"|.+?)(?:\s*=\s*|:?\s+)(` + number + `)(?:(?:\s*(?:\+/?-|±)\s*|\s+)(` + number + `))?\s*(?:#.*)?$`),
}

func separatedBy(separator string) *regexp.Regexp {
	cell := `\s*` + separator + `\s*"?(` + number + `)"?`
	return regexp.MustCompile(`^("[^"]+"|[^\s,;]+)` + cell + `(?:` + cell + `)?[\s` + separator + `]*$`)
}

// number matches what may be a number; the parser decides.
const number = `[-+−]?(?:[\d.]+(?:[eEdD]?[-+−]?\d+)?|(?i:nan|inf|infinity))`

// endsInValue matches a name that has swallowed an unreadable value, whose error
// would then pass for the value, as in "y = ****** +- 0.1".
var endsInValue = regexp.MustCompile(`(\*{3}|[\s=:](\*\*|[-+]?((?i:nan)\(\w*\)|NaN[QS]?|N/A|None|\d\.#\w+))|=)\s*(\+/?-|±)?$`)

func readLine(line string) (Value, bool) {
	// The plain form is much the commonest, and needs no pattern.
	if fields := strings.Fields(line); len(fields) > 1 && len(fields) <= 3 && !strings.ContainsAny(line, `":=,;*`) {
		if v, err := parse(fields[0], fields[1:]...); err == nil {
			return v, true
		}
	}
	for _, form := range labelled {
		if parts := form.FindStringSubmatch(line); parts != nil {
			v, err := parse(strings.Trim(parts[1], `"`), parts[2:]...)
			return v, err == nil && !endsInValue.MatchString(v.Name)
		}
	}
	return Value{}, false
}

// Lines reads a "name value [error]" from each line. Comments, empty lines and
// headings above the first value are skipped; any other line is an error, as it
// may be where the writing broke off.
func Lines(text string) ([]Value, error) {
	var (
		values  []Value
		heading error
	)
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); !holdsContent(line) {
			continue
		}
		if v, ok := readLine(line); ok {
			values = append(values, v)
		} else if heading = fmt.Errorf("line %d is not `name value [error]`: %.80q", i+1, line); values != nil {
			return nil, heading
		}
	}
	if values == nil {
		return nil, heading
	}
	return values, nil
}

// LinesAmongText is [Lines] for a program's own chatter: other lines are
// skipped, and the last value of each name counts. If that is unreadable, it is NaN.
func LinesAmongText(text string) ([]Value, error) {
	var values []Value
	places := map[string]int{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		v, ok := readLine(line)
		if !ok {
			if v, ok = readSpoilt(line, places); !ok {
				continue
			}
		}
		if i, seen := places[v.Name]; seen {
			values[i] = v
		} else {
			places[v.Name] = len(values)
			values = append(values, v)
		}
	}
	return values, nil
}

// readSpoilt recognises a line that begins with a known name and has no readable
// value where one should be.
func readSpoilt(line string, known map[string]int) (Value, bool) {
	const longestName = 200
	for end := min(len(line), longestName); end > 0; end-- {
		if end < len(line) && strings.IndexByte(afterName, line[end]) < 0 {
			continue
		}
		name := strings.Trim(line[:end], `"`)
		if _, ok := known[name]; ok {
			return Value{name, math.NaN(), math.NaN()}, meantAsValue.MatchString(line[end:])
		}
	}
	return Value{}, false
}

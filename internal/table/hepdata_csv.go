package table

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// csvBlock is the part of HEPData's CSV that holds one dependent variable.
type csvBlock struct {
	header     []string
	line       int
	body       cursor
	qualifiers []string // their lines
}

func (d document) csvVariables() ([]variable, error) {
	for _, separator := range ",\t;" {
		var variables []variable
		for _, block := range d.csvBlocks(separator) {
			v, err := block.variable(newSheet(d.file, block.header, block.line, block.body, separator), separator)
			if err != nil {
				return nil, err
			}
			variables = append(variables, v)
		}
		if variables != nil {
			return variables, nil
		}
	}
	return nil, fault.At(d.file, 0, "this HEPData table has no header above rows of numbers")
}

var (
	metadataLine = regexp.MustCompile(`^"?#: (table_doi|name|description|data_file|location|keyword .*?|(data_)?license.*?):`)
	// Older exports put the names in a header between single quotes.
	singleQuoted = regexp.MustCompile(`^'.*'$`)
)

// csvBlocks cuts the text at each header. Since a description may run over
// several lines, a header is known only by the row of numbers under it.
func (d document) csvBlocks(separator rune) []csvBlock {
	var (
		blocks     []csvBlock
		qualifiers []string
	)
	afterRow := false
	for at := d.start(); !at.done(); {
		start, line := at, strings.TrimSpace(at.peek())
		if hepdataCSV.MatchString(line) {
			if strings.ContainsRune(line, separator) && !metadataLine.MatchString(line) {
				qualifiers = append(qualifiers, line)
			}
			at.skip()
			afterRow = false
			continue
		}
		cells := at.cells(nil, separator)
		if line = strings.TrimRight(line, string(separator)); singleQuoted.MatchString(line) {
			cells = strings.Split(strings.Trim(line, "'"), "'"+string(separator)+"'")
		}
		if header := csvHeader(cells, at, separator); !afterRow && header != nil {
			if last := len(blocks) - 1; last >= 0 {
				body := &blocks[last].body
				body.rest = body.rest[:len(body.rest)-len(start.rest)]
			}
			blocks, qualifiers = append(blocks, csvBlock{header, start.line, at, qualifiers}), nil
		}
		afterRow = len(blocks) > 0 && len(withoutEmptyEnd(cells)) > 0
	}
	return blocks
}

// csvHeader returns the names in a line that is a header, and otherwise nil.
func csvHeader(cells []string, next cursor, separator rune) []string {
	names := withoutEmptyEnd(cells)
	if len(errorPairs(names)) > 0 {
		return names
	}
	if len(names) == 0 || isValue(names[len(names)-1]) || hepdataCSV.MatchString(next.peek()) {
		return nil
	}
	row := next.cells(nil, separator)
	filled := len(withoutEmptyEnd(row))
	if filled == len(names)+1 && len(cells) >= filled {
		names = append(names, unnamedVariable)
	}
	if len(names) < 2 || filled == 0 || filled > len(names) || len(row) < len(names) || !isValue(row[len(names)-1]) {
		return nil
	}
	return names
}

// errorPairs returns the columns of each pair such as "stat +", "stat -".
func errorPairs(header []string) []errorPair {
	var pairs []errorPair
	for j := 0; j+1 < len(header); j++ {
		if label, ok := strings.CutSuffix(" "+header[j], " +"); ok && " "+header[j+1] == label+" -" {
			pairs = append(pairs, errorPair{strings.TrimSpace(label), j, j + 1})
		}
	}
	return pairs
}

var (
	unitSuffix = regexp.MustCompile(`(^| )\[([^\[\]]|\[[^\[\]]*\])*\]$`)
	// bracketed is text in which a separator separates nothing.
	bracketed = regexp.MustCompile(`\$[^$]*\$|[(\[{][^)\]}]*[)\]}]`)
)

// qualifier returns the value in a line such as "#: SQRT(S) [GeV],,,200", and
// whether it is several values. Neither name nor value is quoted, so the name
// ends at the empty cells, or else at the first separator outside brackets.
func qualifier(line, separator string) (value string, several bool) {
	line = strings.TrimRight(line, separator)
	masked := bracketed.ReplaceAllStringFunc(line, func(text string) string { return strings.Repeat("x", len(text)) })
	start := strings.Index(line, separator+separator)
	if start < 0 {
		start = strings.Index(masked, separator)
	}
	if start < 0 {
		return "", false
	}
	rest := strings.Trim(masked[start:], separator)
	return strings.Trim(line[start:], separator+`"`), strings.Count(rest, separator) > strings.Count(rest, separator+" ")
}

func (b csvBlock) variable(s *sheet, separator rune) (variable, error) {
	pairs, value := errorPairs(s.header), len(s.header)-1
	if len(pairs) > 0 {
		value = pairs[0].plus - 1
	}
	var v variable
	// If every qualifier has several values, the column before this one is a
	// variable too, unless it is a bin's edge or the only one.
	sideBySide := len(b.qualifiers) > 0 && value > 1 && !strings.HasSuffix(fold(s.header[value-1]), " high")
	for _, line := range b.qualifiers {
		text, several := qualifier(line, string(separator))
		v.qualifiers, sideBySide = append(v.qualifiers, text), sideBySide && several
	}
	if sideBySide || value < 0 || value+2*len(pairs) != len(s.header)-1 || strings.HasSuffix(s.header[value], " +") || strings.HasSuffix(s.header[value], " -") {
		return v, fault.At(s.file, s.line, "several variables stand side by side, or the columns are not bins, one value, then pairs such as `stat +` and `stat -`").
			WithFix("Download the table from HEPData as YAML, or as CSV with one block for each variable.")
	}
	v.name = cmp.Or(unitSuffix.ReplaceAllString(s.header[value], ""), unnamedVariable)
	isLow := func(j int) bool { return j+1 < value && strings.HasSuffix(" "+fold(s.header[j]), " low") }
	err := s.eachFilled(func(r row) error {
		cell := func(j int) string {
			if singleQuoted.MatchString(r.cell(j)) {
				return strings.Trim(r.cell(j), "'")
			}
			return r.cell(j)
		}
		next := bin{value: cell(value), line: r.line}
		for j := 0; j < value; {
			var a axis
			if !isLow(j) {
				a.value, j = cell(j), j+1
			}
			if isLow(j) {
				a.low, a.high, j = cell(j), cell(j+1), j+2
			}
			next.axes = append(next.axes, a)
		}
		for _, p := range pairs {
			next.errors = append(next.errors, signedError{p.label, cell(p.plus), cell(p.minus)})
		}
		v.bins = append(v.bins, next)
		return nil
	})
	return v, err
}

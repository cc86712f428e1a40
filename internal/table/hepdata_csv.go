package table

import (
	"regexp"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// csvBlock is the part of HEPData's CSV that holds one dependent variable.
type csvBlock struct {
	header     []string
	line       int
	body       cursor
	qualifiers []string
}

func (d document) csvVariables() ([]variable, error) {
	for _, separator := range separators[:3] {
		var variables []variable
		for _, block := range d.csvBlocks(separator) {
			v, err := block.variable(newSheet(d.file, block.header, block.line, block.body, separator))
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
	// A qualifier's value stands over the dependent variable, after empty cells.
	qualifierLine = regexp.MustCompile(`^[^,;\t]*[,;\t]+"?([^,;\t].*?)[",;\t]*$`)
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
			if parts := qualifierLine.FindStringSubmatch(line); parts != nil && !metadataLine.MatchString(line) {
				qualifiers = append(qualifiers, parts[1])
			}
			at.skip()
			afterRow = false
			continue
		}
		cells := withoutEmptyEnd(at.cells(nil, separator))
		if singleQuoted.MatchString(line) {
			cells = strings.Split(strings.Trim(line, "'"), "'"+string(separator)+"'")
		}
		if !afterRow && isCSVHeader(cells, at, separator) {
			if last := len(blocks) - 1; last >= 0 {
				body := &blocks[last].body
				body.rest = body.rest[:len(body.rest)-len(start.rest)]
			}
			blocks, qualifiers = append(blocks, csvBlock{cells, start.line, at, qualifiers}), nil
		}
		afterRow = len(blocks) > 0 && len(cells) > 0
	}
	return blocks
}

func isCSVHeader(cells []string, next cursor, separator rune) bool {
	if len(errorPairs(cells)) > 0 {
		return true
	}
	if len(cells) < 2 || isValue(cells[len(cells)-1]) {
		return false
	}
	row := next.cells(nil, separator)
	return len(withoutEmptyEnd(row)) == len(cells) && isValue(row[len(cells)-1])
}

// errorPairs returns the first column of each pair such as "stat +", "stat -".
func errorPairs(header []string) []int {
	var pairs []int
	for j := 0; j+1 < len(header); j++ {
		if label, ok := strings.CutSuffix(header[j], " +"); ok && header[j+1] == label+" -" {
			pairs = append(pairs, j)
		}
	}
	return pairs
}

var unitSuffix = regexp.MustCompile(` \[[^\[\]]*\]$`)

func (b csvBlock) variable(s *sheet) (variable, error) {
	pairs, value, sides := errorPairs(s.header), len(s.header)-1, 0
	if len(pairs) > 0 {
		value = pairs[0] - 1
	}
	for _, name := range s.header {
		if strings.HasSuffix(name, " +") || strings.HasSuffix(name, " -") {
			sides++
		}
	}
	if value < 0 || sides != 2*len(pairs) || value+sides != len(s.header)-1 {
		return variable{}, fault.At(s.file, s.line, "the columns must be in HEPData's order: bins, the value, then pairs such as `stat +` and `stat -`").
			WithFix("If several variables stand side by side, download the table as YAML.")
	}
	v := variable{name: unitSuffix.ReplaceAllString(s.header[value], ""), qualifiers: b.qualifiers}
	err := s.eachFilled(func(r row) error {
		next := bin{value: r.cell(value), line: r.line}
		for j := 0; j < value; j++ {
			a := axis{value: r.cell(j)}
			if j+2 < value && strings.HasSuffix(fold(s.header[j+1]), " low") {
				a.low, a.high = r.cell(j+1), r.cell(j+2)
				j += 2
			}
			next.axes = append(next.axes, a)
		}
		for _, j := range pairs {
			next.errors = append(next.errors, signedError{strings.TrimSuffix(s.header[j], " +"), r.cell(j), r.cell(j + 1)})
		}
		v.bins = append(v.bins, next)
		return nil
	})
	return v, err
}

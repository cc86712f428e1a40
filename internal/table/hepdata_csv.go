package table

import (
	"regexp"
	"slices"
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

var tableMetadata = regexp.MustCompile(`^(table_doi|name|description|data_file|location|keyword .*?|license.*?):`)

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
			// A qualifier's value stands over the dependent variable, after empty cells.
			text := strings.TrimRight(strings.TrimSpace(hepdataCSV.ReplaceAllString(line, "")), string(separator))
			if _, value, ok := strings.Cut(text, string(separator)); ok && !tableMetadata.MatchString(text) {
				qualifiers = append(qualifiers, strings.TrimLeft(value, string(separator)))
			}
			at.skip()
			afterRow = false
			continue
		}
		cells := withoutEmptyEnd(at.cells(nil, separator))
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
	if len(cells) < 2 || isValue(cells[len(cells)-1]) {
		return false
	}
	if strings.HasSuffix(cells[len(cells)-2], " +") && strings.HasSuffix(cells[len(cells)-1], " -") {
		return true
	}
	row := next.cells(nil, separator)
	return len(withoutEmptyEnd(row)) == len(cells) && isValue(row[len(cells)-1])
}

var unitSuffix = regexp.MustCompile(` \[[^\[\]]*\]$`)

func (b csvBlock) variable(s *sheet) (variable, error) {
	value := slices.IndexFunc(s.header, func(name string) bool { return strings.HasSuffix(name, " +") }) - 1
	if value < absent {
		value = len(s.header) - 1
	}
	if value == absent || (len(s.header)-value)%2 == 0 {
		return variable{}, fault.At(s.file, s.line, "the header must end in a value and pairs of errors, such as `stat +` and `stat -`")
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
		for j := value + 1; j < len(s.header); j += 2 {
			next.errors = append(next.errors, signedError{strings.TrimSuffix(s.header[j], " +"), r.cell(j), r.cell(j + 1)})
		}
		v.bins = append(v.bins, next)
		return nil
	})
	return v, err
}

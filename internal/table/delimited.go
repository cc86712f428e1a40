package table

import (
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// textRows are rows of delimited text.
type textRows struct {
	*sheet
	body      cursor
	separator rune
}

func newSheet(file string, header []string, line int, body cursor, separator rune) *sheet {
	s := &sheet{file: file, header: withoutEmptyEnd(header), line: line}
	s.rows = textRows{s, body, separator}
	for j, name := range s.header {
		s.header[j] = strings.Clone(name) // so that a name does not keep the whole file in memory
	}
	// Spreadsheets turn to semicolons because the comma is their decimal mark.
	s.numbers.commaIsDecimal = separator == ';'
	return s
}

func (t textRows) each(visit func(row) error) error {
	width := len(t.header)
	var cells []string
	for at := t.body; !at.done(); {
		line := at.line
		if !t.isRow(at.peek()) {
			at.skip()
			continue
		}
		cells = at.cells(cells, t.separator)
		used := len(withoutEmptyEnd(cells))
		if used > width || len(cells) < width && slices.ContainsFunc(cells, holdsSomething) {
			return t.wrongWidth(line, max(used, min(len(cells), width)))
		}
		for len(cells) < width {
			cells = append(cells, "")
		}
		if err := visit(row{cells: cells[:width], line: line, blank: used == 0}); err != nil {
			return err
		}
	}
	return nil
}

// isRow is false for comments and empty lines. But in a table of one column an
// empty line is all that an empty cell leaves, so there it is a blank row.
func (t textRows) isRow(line string) bool {
	if strings.TrimSpace(line) == "" {
		return len(t.header) == 1 || t.separator == '\t' && strings.Contains(line, "\t")
	}
	return !isComment(line)
}

func holdsSomething(cell string) bool { return !isMissing(cell) && !strings.EqualFold(cell, "nan") }

func (t textRows) wrongWidth(line, cells int) error {
	err := fault.At(t.file, line, "this row has %d cells, but line %d has %d", cells, t.line, len(t.header))
	if cells > len(t.header) && t.separator == ',' {
		return err.WithFix("Write numbers with a decimal point, and put quotes around text that holds a comma.")
	} else if cells < len(t.header) && t.separator == blanks {
		return err.WithFix("Blanks cannot show which cell is empty: write - or NaN in it.")
	}
	return err
}

func (t textRows) first() []string {
	at := t.body
	for !at.done() && (isComment(at.peek()) || isEmptyRow(at.peek())) {
		at.skip()
	}
	return at.cells(nil, t.separator)
}

func (t textRows) last() []string {
	text := strings.TrimRight(t.body.rest, ",; \t\n")
	at := cursor{rest: text[strings.LastIndexByte(text, '\n')+1:]}
	return at.cells(nil, t.separator)
}

// capacity does not trust a file of short lines under a wide header.
func (t textRows) capacity(columns int) int {
	return min((strings.Count(t.body.rest, "\n")+1)*columns, len(t.body.rest), maxCells)
}

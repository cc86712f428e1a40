package table

import (
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// maxTitleLines bounds the search for the header. Of a longer run of comments,
// only the last lines are looked at.
const maxTitleLines = 50

// findHeader returns the sheet under the line that names the most wanted columns.
// Among equals it takes the first that stands above numbers. A comment may be the
// header, as NumPy writes it, but gives way to an equal line further down.
func findHeader(d document, wanted []string) (*sheet, error) {
	isWanted := make(map[string]bool, len(wanted))
	for _, name := range wanted {
		isWanted[fold(name)] = true
	}
	var best *sheet
	toBeat, below := 0, d.start()
	for at, titles := d.start(), 0; !at.done() && titles < maxTitleLines && toBeat <= 2*len(isWanted); at.skip() {
		if isEmptyRow(at.peek()) {
			continue
		}
		for below.line <= at.line || !below.done() && (isComment(below.peek()) || isEmptyRow(below.peek())) {
			below.skip()
		}
		if isComment(at.peek()) && below.line-at.line > maxTitleLines {
			continue
		}
		s, score := headerAt(d.file, at, below, isWanted)
		if score > toBeat {
			best, toBeat = s, score
			if isComment(at.peek()) {
				toBeat--
			}
		}
		if !isComment(at.peek()) {
			titles++
		}
	}
	if best != nil {
		return best, nil
	}
	err := fault.At(d.file, 0, "no line names the columns above rows of numbers")
	if len(wanted) > 0 {
		return nil, err.WithFix("Start the table with a header that has %s.", listNames(wanted))
	}
	return nil, err
}

// headerAt reads a line as a header, with the first separator that scores best:
// 2 for each wanted column, and 1 if the row below is as wide and has a number.
func headerAt(file string, at, below cursor, isWanted map[string]bool) (best *sheet, bestScore int) {
	if isComment(at.peek()) {
		at.rest = strings.TrimLeft(at.rest, "# \t")
	}
	for _, separator := range separators {
		if separator != blanks && separator != noSeparator && !strings.ContainsRune(at.peek(), separator) {
			continue
		}
		body, next := at, below
		s := newSheet(file, body.cells(nil, separator), at.line, body, separator)
		score := 2 * len(slices.DeleteFunc(lists.Distinct(lists.Map(s.header, fold)), func(name string) bool { return !isWanted[name] }))
		row := next.cells(nil, separator)
		if len(row) >= len(s.header) && len(withoutEmptyEnd(row)) <= len(s.header) && slices.ContainsFunc(row, isNumber) &&
			(score > 0 || !slices.ContainsFunc(s.header, isNumber)) {
			score++
		}
		if score > bestScore {
			best, bestScore = s, score
		}
	}
	return best, bestScore
}

func isEmptyRow(line string) bool { return strings.Trim(line, ",; \t\"") == "" }

func isNumber(cell string) bool { return cell != "" && isValue(cell) }

package table

import (
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

const (
	// maxTitleLines and maxCommentLines bound the search for the header.
	maxTitleLines   = 50
	maxCommentLines = 2000
)

// findHeader tries each line near the top with each separator, and returns the
// sheet under the one that is most like a header of the wanted columns. So
// titles, export details and NumPy's commented header need no rules of their own.
func findHeader(d document, wanted []string) (*sheet, error) {
	isWanted := make(map[string]bool, len(wanted))
	for _, name := range wanted {
		isWanted[fold(name)] = true
	}
	var (
		best             *sheet
		bestRank         headerRank
		titles, comments int
	)
	for at := d.start(); !at.done() && titles < maxTitleLines && comments < maxCommentLines; at.skip() {
		text, commented := strings.TrimSpace(at.peek()), isComment(at.peek())
		if text == "" || commented {
			comments++
		} else {
			titles++
		}
		for _, separator := range separators {
			body := at
			if commented {
				body.rest = strings.TrimLeft(body.rest, "# \t")
			}
			s := newSheet(d.file, body.cells(nil, separator), at.line, body, separator)
			if rank := s.rank(isWanted, commented); rank.beats(bestRank) {
				best, bestRank = s, rank
			}
		}
		if bestRank.wanted == len(isWanted) && bestRank.wanted > 0 && bestRank.values > 0 {
			break
		}
	}
	if best == nil {
		return nil, noHeader(d, wanted)
	}
	return best, nil
}

func noHeader(d document, wanted []string) error {
	err := fault.At(d.file, 0, "no line names the columns above rows of numbers")
	if len(wanted) > 0 {
		return err.WithFix("Start the table with a header that has %s.", listNames(wanted))
	}
	return err
}

// headerRank is the evidence that a line is the header, strongest first.
type headerRank struct {
	wanted      int // columns that the caller asks for
	values      int // named columns with a number in the next row, if that row is as wide
	uncommented int
}

func (r headerRank) beats(other headerRank) bool {
	return slices.Compare([]int{r.wanted, r.values, r.uncommented}, []int{other.wanted, other.values, other.uncommented}) > 0
}

func (s *sheet) rank(isWanted map[string]bool, commented bool) headerRank {
	var rank headerRank
	found := map[string]bool{}
	for _, name := range s.header {
		if isWanted[fold(name)] {
			found[fold(name)] = true
		}
	}
	rank.wanted = len(found)
	if rank.wanted == 0 && slices.ContainsFunc(s.header, func(name string) bool { return name != "" && isValue(name) }) {
		return headerRank{}
	}
	if row := s.rows.first(); len(row) >= len(s.header) && len(withoutEmptyEnd(row)) <= len(s.header) {
		for j, name := range s.header {
			if name != "" && row[j] != "" && isValue(row[j]) {
				rank.values++
			}
		}
	}
	if rank != (headerRank{}) && !commented {
		rank.uncommented = 1
	}
	return rank
}

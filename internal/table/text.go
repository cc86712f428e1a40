package table

import (
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/emucal/emucal/internal/fault"
)

// document is a file in memory. Unless it is binary, its lines end in "\n".
type document struct {
	file, text string
}

// Stdin is the path that stands for the standard input.
const Stdin = "-"

// readStdin keeps the text, since a table may be looked at more than once.
var readStdin = sync.OnceValues(func() (string, error) { return readFile(os.Stdin) })

func load(path string) (document, error) {
	read := readText
	if path == Stdin {
		read = func(string) (string, error) { return readStdin() }
	}
	text, err := read(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return document{}, fault.At(path, 0, "cannot be read: %v", cause.Err)
	} else if err != nil {
		return document{}, err
	}
	return newDocument(path, text)
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	return readFile(f)
}

func readFile(f *os.File) (string, error) {
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if info.Size() <= maxBytes {
		text.Grow(int(info.Size()))
		_, err = io.Copy(&text, transform.NewReader(io.LimitReader(f, maxBytes+1), unicode.BOMOverride(transform.Nop)))
	}
	if max(info.Size(), int64(text.Len())) > maxBytes {
		return "", fault.At(f.Name(), 0, "the file is larger than the limit of %d GiB", maxBytes>>30)
	}
	return text.String(), err
}

func newDocument(file, text string) (document, error) {
	d := document{file, text}
	switch {
	case d.isBinary():
	case Hierarchical(text) != "":
		return d, fault.At(file, 0, "this file is %s, which is read through Python", Hierarchical(text)).
			WithFix("Load its arrays with h5py or xarray, and hand them to `calibrate` of the Python package `emucal`.")
	case strings.Contains(text, "\x00"):
		return d, fault.At(file, 0, "this is neither text nor an Arrow, Parquet or NumPy file").WithFix("Save the table as CSV.")
	case strings.TrimSpace(text) == "":
		return d, fault.At(file, 0, "the file is empty")
	default:
		d.text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return d, nil
}

const (
	blanks      = ' '    // as a separator, any run of spaces and tabs
	noSeparator = '\x1f' // for a table of one column
)

var separators = []rune{'\t', ';', ',', blanks, noSeparator}

// cursor is a position in a text. Copying it is the way to look ahead.
type cursor struct {
	rest string
	line int // of the start of rest
}

func (d document) start() cursor { return cursor{d.text, 1} }

func (c *cursor) done() bool { return c.rest == "" }

func (c *cursor) peek() string {
	line, _, _ := strings.Cut(c.rest, "\n")
	return line
}

func (c *cursor) skip() {
	_, c.rest, _ = strings.Cut(c.rest, "\n")
	c.line++
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") && !isSpreadsheetError(line) || strings.HasPrefix(line, "```")
}

// cells reads one record into dst, with blanks trimmed from each cell. It stops
// at one cell past [maxColumns].
func (c *cursor) cells(dst []string, separator rune) []string {
	line := c.peek()
	if strings.Contains(line, `"`) {
		if record, ok := c.quotedCells(separator); ok {
			return record
		}
	}
	c.skip()
	dst = dst[:0]
	parts := strings.SplitSeq(line, string(separator))
	if separator == blanks {
		parts = strings.FieldsSeq(line)
	}
	for cell := range parts {
		if dst = append(dst, strings.TrimSpace(cell)); len(dst) > maxColumns {
			break
		}
	}
	return dst
}

// quotedCells reads a record by the rules of CSV, under which a quoted cell may
// hold separators and line ends. It does not move if the record breaks them.
func (c *cursor) quotedCells(separator rune) ([]string, bool) {
	text := c.rest
	if separator == blanks {
		text = strings.Join(strings.Fields(c.peek()), " ")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	record, err := reader.Read()
	if err != nil {
		return nil, false
	}
	for range 1 + strings.Count(strings.TrimSuffix(text[:reader.InputOffset()], "\n"), "\n") {
		c.skip()
	}
	for i, cell := range record {
		record[i] = strings.TrimSpace(cell)
	}
	return record, true
}

// withoutEmptyEnd drops the empty cells at the end of a record.
func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

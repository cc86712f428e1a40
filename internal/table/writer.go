package table

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

// Writer writes CSV, cell by cell. Errors are kept until [Writer.Flush].
type Writer struct {
	csv *csv.Writer
	row []string
}

// NewWriter returns a writer that buffers its output to w.
func NewWriter(w io.Writer) *Writer { return &Writer{csv: csv.NewWriter(w)} }

// Text adds cells of text. One that a spreadsheet would run as a formula gets
// an apostrophe in front.
func (w *Writer) Text(cells ...string) *Writer {
	for _, cell := range cells {
		if start := strings.TrimLeft(cell, " \t\r\n"); start != "" && strings.ContainsAny(start[:1], "=+-@") {
			cell = "'" + cell
		}
		w.row = append(w.row, cell)
	}
	return w
}

// Cell adds a cell as it was read from a table: like [Writer.Text], unless it is a number.
func (w *Writer) Cell(text string) *Writer {
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return w.Text(text)
	}
	w.row = append(w.row, text)
	return w
}

// Numbers adds cells with the fewest digits that read back as the same numbers.
func (w *Writer) Numbers(values ...float64) *Writer {
	for _, v := range values {
		w.row = append(w.row, strconv.FormatFloat(v, 'g', -1, 64))
	}
	return w
}

// Ints adds cells of whole numbers.
func (w *Writer) Ints(values ...int) *Writer {
	for _, v := range values {
		w.row = append(w.row, strconv.Itoa(v))
	}
	return w
}

// EndRow ends the current row.
func (w *Writer) EndRow() {
	_ = w.csv.Write(w.row) // Flush returns the error
	w.row = w.row[:0]
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

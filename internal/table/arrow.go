package table

import (
	"fmt"
	"reflect"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
)

func (d document) isArrow() bool { return store.IsArrow([]byte(d.text[:min(len(d.text), 64)])) }

func (d document) arrowSheet() (*sheet, error) {
	t, err := store.Decode([]byte(d.text))
	if err != nil {
		return nil, fault.At(d.file, 0, "cannot be read as Arrow: %v", err)
	}
	if len(t.Columns) == 0 {
		return nil, fault.At(d.file, 0, "the table has no columns")
	}
	return &sheet{file: d.file, header: t.Names(), rows: arrowRows(t.Columns)}, nil
}

// arrowRows are the rows of an Arrow table. Messages count them from 1, as lines.
type arrowRows []store.Column

func (a arrowRows) count() int { return reflect.ValueOf(a[0].Values).Len() }

func (a arrowRows) capacity(columns int) int { return a.count() * columns }

func (a arrowRows) each(visit func(row) error) error {
	for i := range a.count() {
		if err := visit(row{arrow: a, line: i + 1}); err != nil {
			return err
		}
	}
	return nil
}

func (a arrowRows) first() []string {
	if a.count() == 0 {
		return nil
	}
	cells := make([]string, len(a))
	for j := range cells {
		cells[j] = a.text(0, j)
	}
	return cells
}

func (a arrowRows) text(i, column int) string {
	return fmt.Sprint(reflect.ValueOf(a[column].Values).Index(i))
}

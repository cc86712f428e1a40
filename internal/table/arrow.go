package table

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
)

func (d document) binarySheet() (*sheet, error) {
	t, err := d.decode()
	if err != nil {
		return nil, err
	}
	if len(t.Columns) == 0 {
		return nil, fault.At(d.file, 0, "the table has no columns")
	}
	s := &sheet{file: d.file, header: t.Names(), rows: arrowRows(t.Columns)}
	// pandas stores an evenly spaced index as a range, outside the columns.
	var pandas struct {
		Index []struct {
			Name        string
			Start, Step int
		} `json:"index_columns"`
	}
	if json.Unmarshal([]byte(t.Meta["pandas"]), &pandas) == nil && len(pandas.Index) == 1 {
		index := pandas.Index[0]
		s.ids = lists.Generate(arrowRows(t.Columns).count(), func(i int) string { return strconv.Itoa(index.Start + i*index.Step) })
		if isRunID(index.Name) {
			s.idKind = runID
		}
	}
	return s, nil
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

func (a arrowRows) first() []string { return a.cells(0) }

func (a arrowRows) last() []string { return a.cells(a.count() - 1) }

func (a arrowRows) cells(i int) []string {
	if a.count() == 0 {
		return nil
	}
	return lists.Generate(len(a), func(j int) string { return a.text(i, j) })
}

func (a arrowRows) text(i, column int) string {
	return fmt.Sprint(reflect.ValueOf(a[column].Values).Index(i))
}

// Package store keeps a results folder: Arrow tables and other files, written
// atomically, and a manifest of what each was made from. It is the only package
// that imports Arrow.
package store

import (
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Column is one named column. Its values are a []float64, []int64, []bool,
// []string or, for arrays of differing sizes, a [][]float64.
type Column struct {
	Name   string
	Values any
}

// Table is a set of columns of one length, with free text under named keys.
type Table struct {
	Columns []Column
	Meta    map[string]string
}

// Add appends a column.
func (t *Table) Add(name string, values any) {
	t.Columns = append(t.Columns, Column{Name: name, Values: values})
}

// AddMatrix appends each column of m under the matching name.
func (t *Table) AddMatrix(names []string, m mat.Matrix) {
	for j, name := range names {
		t.Add(name, mat.Col(nil, j, m))
	}
}

// Names lists the columns in order.
func (t Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Rows returns the length of the columns.
func (t Table) Rows() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return reflect.ValueOf(t.Columns[0].Values).Len()
}

// Matrix joins count columns of floats, starting at column from, or returns nil
// when they are empty.
func (t Table) Matrix(from, count int) *mat.Dense {
	var m *mat.Dense
	for j, c := range t.Columns[from : from+count] {
		values, _ := c.Values.([]float64)
		if len(values) == 0 {
			return nil
		}
		if m == nil {
			m = mat.NewDense(len(values), count, nil)
		}
		m.SetCol(j, values)
	}
	return m
}

// Values returns the first column of that name, or nil when there is none or it
// holds another type.
func Values[T any](t Table, name string) []T {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	values, _ := t.Columns[i].Values.([]T)
	return values
}

package store

import (
	"math"
	"reflect"
	"slices"
)

// FromRows returns a table with a column for each field of T, named as in JSON.
// The fields of a struct within T have its name and an underscore before theirs.
// A field called "name" goes under the given heading.
func FromRows[T any](rows []T, heading string) (t Table) {
	eachField(reflect.TypeFor[T](), heading, "", nil, func(name string, field reflect.Type, index []int) {
		column := reflect.MakeSlice(reflect.SliceOf(field), len(rows), len(rows))
		for i := range rows {
			column.Index(i).Set(reflect.ValueOf(&rows[i]).Elem().FieldByIndex(index))
		}
		t.Add(name, column.Interface())
	})
	return t
}

// ToRows undoes [FromRows]. A number whose column the table lacks is NaN.
func ToRows[T any](t Table, heading string) []T {
	rows := make([]T, t.Rows())
	eachField(reflect.TypeFor[T](), heading, "", nil, func(name string, _ reflect.Type, index []int) {
		j := slices.Index(t.Names(), name)
		for i := range rows {
			if field := reflect.ValueOf(&rows[i]).Elem().FieldByIndex(index); j >= 0 {
				field.Set(reflect.ValueOf(t.Columns[j].Values).Index(i))
			} else if field.CanFloat() {
				field.SetFloat(math.NaN())
			}
		}
	})
	return rows
}

func eachField(row reflect.Type, heading, prefix string, outer []int, visit func(name string, field reflect.Type, index []int)) {
	for field := range row.Fields() {
		switch name, index := jsonName(field), slices.Concat(outer, field.Index); {
		case name == "-":
		case name == "":
			eachField(field.Type, heading, prefix, index, visit)
		case field.Type.Kind() == reflect.Struct:
			eachField(field.Type, heading, prefix+name+"_", index, visit)
		case name == "name":
			visit(heading, field.Type, index)
		default:
			visit(prefix+name, field.Type, index)
		}
	}
}

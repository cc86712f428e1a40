package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

// maxCells bounds a decoded table at 2 GiB of numbers, five times the largest
// table of runs that can be emulated.
const maxCells = 1 << 28

// ErrNotArrow is returned by [Decode] for bytes of another format.
var ErrNotArrow = errors.New("not an Arrow IPC (Feather version 2) file")

// IsArrow reports whether data starts as an Arrow IPC file does.
func IsArrow(data []byte) bool { return bytes.HasPrefix(data, ipc.Magic) }

// Decode reads an Arrow IPC file, compressed or not, from any source. Floats of
// any width become []float64 with NaN for null. Integers become []int64, or
// []float64 if one is null. Other flat types, categories included, become
// []string with "" for null. Damaged bytes give an error, never a panic.
func Decode(data []byte) (t Table, err error) {
	if !IsArrow(data) {
		return Table{}, ErrNotArrow
	}
	defer func() {
		// The library trusts every offset in the file, and panics on a bad one.
		if cause := recover(); cause != nil {
			t, err = Table{}, fmt.Errorf("damaged Arrow file: %v", cause)
		}
	}()
	checkSchemaSize(data)
	file, err := ipc.NewFileReader(bytes.NewReader(data), ipc.WithAllocator(newBudget(len(data))))
	if err != nil {
		return Table{}, fmt.Errorf("damaged Arrow file: %w", err)
	}
	fields := file.Schema().Fields()
	chunks := make([][]arrow.Array, len(fields))
	cells := 0
	for i := range file.NumRecords() {
		record, err := file.RecordAt(i)
		if err != nil {
			return Table{}, fmt.Errorf("damaged Arrow file: %w", err)
		}
		for j, column := range record.Columns() {
			if int64(column.Len()) != record.NumRows() {
				return Table{}, errors.New("damaged Arrow file: its columns differ in length")
			}
			if column.Len() > maxCells-cells {
				return Table{}, fmt.Errorf("the Arrow table has more than %d cells", maxCells)
			}
			cells += column.Len()
			chunks[j] = append(chunks[j], column)
		}
	}
	for j, field := range fields {
		t.Add(field.Name, fromArrow(field.Type, chunks[j]))
	}
	meta := file.Schema().Metadata()
	t.Meta = make(map[string]string, meta.Len())
	for i, key := range meta.Keys() {
		t.Meta[key] = meta.Values()[i]
	}
	return t, nil
}

func fromArrow(kind arrow.DataType, chunks []arrow.Array) any {
	hasNull := slices.ContainsFunc(chunks, func(a arrow.Array) bool { return a.NullN() > 0 })
	switch id := kind.ID(); {
	case arrow.IsInteger(id) && !hasNull:
		return gather(chunks, 0, integer)
	case arrow.IsInteger(id):
		return gather(chunks, math.NaN(), func(a arrow.Array, i int) float64 { return float64(integer(a, i)) })
	case arrow.IsFloating(id):
		return gather(chunks, math.NaN(), float)
	case id == arrow.BOOL:
		return gather(chunks, false, func(a arrow.Array, i int) bool { return a.(*array.Boolean).Value(i) })
	case id == arrow.LIST && kind.(*arrow.ListType).Elem().ID() == arrow.FLOAT64:
		return gather(chunks, nil, func(a arrow.Array, i int) []float64 {
			list := a.(*array.List)
			from, to := list.ValueOffsets(i)
			return list.ListValues().(*array.Float64).Float64Values()[from:to:to]
		})
	}
	return gather(chunks, "", func(a arrow.Array, i int) string { return strings.Clone(a.ValueStr(i)) })
}

// gather joins a column's chunks. It grows the result as values are really
// read, since a damaged length may promise far more than the file holds.
func gather[T any](chunks []arrow.Array, null T, at func(arrow.Array, int) T) []T {
	const trusted = 1 << 20
	values := []T{}
	for _, chunk := range chunks {
		values = slices.Grow(values, min(chunk.Len(), trusted))
		for i := range chunk.Len() {
			if chunk.IsNull(i) {
				values = append(values, null)
			} else {
				values = append(values, at(chunk, i))
			}
		}
	}
	return values
}

func float(a arrow.Array, i int) float64 {
	switch a := a.(type) {
	case *array.Float16:
		return float64(a.Value(i).Float32())
	case *array.Float32:
		return float64(a.Value(i))
	}
	return a.(*array.Float64).Value(i)
}

func integer(a arrow.Array, i int) int64 {
	switch a := a.(type) {
	case *array.Int8:
		return int64(a.Value(i))
	case *array.Int16:
		return int64(a.Value(i))
	case *array.Int32:
		return int64(a.Value(i))
	case *array.Uint8:
		return int64(a.Value(i))
	case *array.Uint16:
		return int64(a.Value(i))
	case *array.Uint32:
		return int64(a.Value(i))
	case *array.Uint64:
		return int64(a.Value(i))
	}
	return a.(*array.Int64).Value(i)
}

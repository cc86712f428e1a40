package store

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Encode writes t as an uncompressed Arrow IPC file with one record batch.
// Equal tables give equal bytes.
func Encode(w io.Writer, t Table) error {
	e := NewEncoder(w)
	if err := e.Write(t); err != nil {
		return err
	}
	return e.Close()
}

// Encoder writes an Arrow IPC file from one or more tables with the same columns.
type Encoder struct {
	w    io.Writer
	file *ipc.FileWriter
}

// NewEncoder returns an encoder that writes to w.
func NewEncoder(w io.Writer) *Encoder { return &Encoder{w: w} }

// Close ends the file.
func (e *Encoder) Close() error { return e.file.Close() }

// Write adds t as a record batch.
func (e *Encoder) Write(t Table) (err error) {
	fields := make([]arrow.Field, len(t.Columns))
	arrays := make([]arrow.Array, len(t.Columns))
	rows := 0
	for i, c := range t.Columns {
		values, err := toArrow(c)
		if err != nil {
			return err
		}
		if i > 0 && values.Len() != rows {
			return fmt.Errorf("store: column %q has %d rows, the others %d", c.Name, values.Len(), rows)
		}
		fields[i], arrays[i], rows = arrow.Field{Name: c.Name, Type: values.DataType()}, values, values.Len()
	}
	keys := slices.Sorted(maps.Keys(t.Meta))
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = t.Meta[key]
	}
	meta := arrow.NewMetadata(keys, texts)
	schema := arrow.NewSchema(fields, &meta)

	if e.file == nil {
		if e.file, err = ipc.NewFileWriter(&positioned{Writer: e.w}, ipc.WithSchema(schema)); err != nil {
			return err
		}
	}
	return e.file.Write(array.NewRecord(schema, arrays, int64(rows)))
}

func toArrow(c Column) (arrow.Array, error) {
	switch values := c.Values.(type) {
	case []float64:
		return borrow(arrow.PrimitiveTypes.Float64, len(values), arrow.Float64Traits.CastToBytes(values)), nil
	case []int64:
		return borrow(arrow.PrimitiveTypes.Int64, len(values), arrow.Int64Traits.CastToBytes(values)), nil
	case []bool:
		b := array.NewBooleanBuilder(memory.DefaultAllocator)
		b.AppendValues(values, nil)
		return b.NewArray(), nil
	case []string:
		b := array.NewStringBuilder(memory.DefaultAllocator)
		b.AppendValues(values, nil)
		return b.NewArray(), nil
	case [][]float64:
		b := array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Float64)
		items := b.ValueBuilder().(*array.Float64Builder)
		total := 0
		for _, list := range values {
			total += len(list)
		}
		items.Resize(total)
		for _, list := range values {
			b.Append(true)
			items.AppendValues(list, nil)
		}
		return b.NewArray(), nil
	}
	return nil, fmt.Errorf("store: column %q holds %T", c.Name, c.Values)
}

// borrow views numbers as an Arrow array without copying them.
func borrow(kind arrow.DataType, length int, raw []byte) arrow.Array {
	return array.MakeFromData(array.NewData(kind, length, []*memory.Buffer{nil, memory.NewBufferBytes(raw)}, nil, 0, 0))
}

// positioned lets Arrow's file writer, which seeks only to learn its position,
// write to a pipe or through a hash.
type positioned struct {
	io.Writer
	position int64
}

func (p *positioned) Write(b []byte) (int, error) {
	n, err := p.Writer.Write(b)
	p.position += int64(n)
	return n, err
}

func (p *positioned) Seek(int64, int) (int64, error) { return p.position, nil }

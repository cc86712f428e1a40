package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

// IsParquet reports whether a file that starts so is in Parquet's format.
func IsParquet(start []byte) bool { return bytes.HasPrefix(start, []byte("PAR1\x15")) }

// DecodeParquet is [Decode] for a Parquet file. Numbers become []float64 and text
// []string; columns of other types are left out. It reads the columns itself, since
// the library's bridge to Arrow would link its RPC and compute layers into the program.
func DecodeParquet(data []byte) (t Table, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			t, err = Table{}, fmt.Errorf("damaged Parquet file: %w", err)
		}
	}()
	r, err := file.NewParquetReader(bytes.NewReader(data), file.WithReadProps(parquet.NewReaderProperties(newBudget(len(data)))))
	if err != nil {
		return t, err
	}
	meta := r.MetaData()
	if r.NumRows() > int64(maxCells/max(1, meta.Schema.NumColumns())) {
		return t, fmt.Errorf("it claims more than %d cells", maxCells)
	}
	for j := range meta.Schema.NumColumns() {
		column := meta.Schema.Column(j)
		values, err := parquetColumn(r, j, column)
		if err != nil {
			return t, err
		} else if values != nil {
			t.Add(column.Name(), values)
		}
	}
	if pandas := meta.KeyValueMetadata().FindValue("pandas"); pandas != nil {
		t.Meta = map[string]string{"pandas": *pandas}
	}
	return t, nil
}

func parquetColumn(r *file.Reader, j int, column *schema.Column) (any, error) {
	if _, scaled := column.LogicalType().(*schema.DecimalLogicalType); scaled || column.MaxRepetitionLevel() > 0 {
		return nil, nil
	}
	switch column.PhysicalType() {
	case parquet.Types.Double:
		return readParquet(r, j, math.NaN(), toFloat[float64])
	case parquet.Types.Float:
		return readParquet(r, j, math.NaN(), toFloat[float32])
	case parquet.Types.Int32:
		return readParquet(r, j, math.NaN(), toFloat[int32])
	case parquet.Types.Int64:
		return readParquet(r, j, math.NaN(), toFloat[int64])
	case parquet.Types.ByteArray:
		return readParquet(r, j, "", func(text parquet.ByteArray) string { return string(text) })
	}
	return nil, nil
}

func toFloat[T float64 | float32 | int32 | int64](v T) float64 { return float64(v) }

// readParquet joins column j of all the row groups. A row has a value if its
// definition level is the highest, and only those values are stored.
func readParquet[From, To any](r *file.Reader, j int, null To, convert func(From) To) (values []To, _ error) {
	const batch = 1024
	stored, levels := make([]From, batch), make([]int16, batch)
	for g := range r.NumRowGroups() {
		chunk, err := r.RowGroup(g).Column(j)
		if err != nil {
			return nil, err
		}
		typed := chunk.(interface {
			ReadBatch(int64, []From, []int16, []int16) (int64, int, error)
		})
		for defined := chunk.Descriptor().MaxDefinitionLevel(); chunk.HasNext() && int64(len(values)) <= r.NumRows(); {
			rows, _, err := typed.ReadBatch(batch, stored, levels, nil)
			if err != nil || rows == 0 {
				return nil, errors.Join(errors.New("a column cannot be read"), err)
			}
			next := stored
			for _, level := range levels[:rows] {
				if values = append(values, null); level == defined {
					values[len(values)-1], next = convert(next[0]), next[1:]
				}
			}
		}
	}
	if int64(len(values)) != r.NumRows() {
		return nil, errors.New("its columns differ in length")
	}
	return slices.Clip(values), nil
}

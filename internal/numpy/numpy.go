// Package numpy reads the arrays of numbers in NumPy's .npy and .npz files.
package numpy

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

// MaxBytes bounds the arrays of one file, once they are unpacked.
const MaxBytes = 1 << 30

// Array has at most two dimensions.
type Array struct {
	// Name is the array's key in a .npz file, and empty for a .npy file.
	Name  string
	Shape []int
	// Values are in the order of the rows.
	Values []float64
}

// Size returns the numbers of rows and columns. A vector is one column.
func (a Array) Size() (rows, columns int) {
	shape := slices.Concat(a.Shape, []int{1, 1})
	return shape[0], shape[1]
}

// Column returns a copy of column j.
func (a Array) Column(j int) []float64 {
	rows, columns := a.Size()
	column := make([]float64, rows)
	for i := range column {
		column[i] = a.Values[i*columns+j]
	}
	return column
}

// Transpose returns the matrix with its rows as columns.
func (a Array) Transpose() Array {
	rows, columns := a.Size()
	t := Array{Name: a.Name, Shape: []int{columns, rows}}
	for j := range columns {
		t.Values = append(t.Values, a.Column(j)...)
	}
	return t
}

const (
	npyMagic = "\x93NUMPY"
	zipMagic = "PK\x03\x04"
	// zipName is the offset of the first member's name in a zip file.
	zipName = 30
)

// Is reports whether a file that starts so is a .npy file, or a zip file of those.
func Is(start string) bool {
	const longestName = 256
	return strings.HasPrefix(start, npyMagic) ||
		strings.HasPrefix(start, zipMagic) && strings.Contains(start[:min(len(start), zipName+longestName)], ".npy")
}

// Read returns a file's arrays. Those in a .npz file that hold no numbers, or have
// more than two dimensions, are left out. Nothing is ever unpickled.
func Read(data []byte) ([]Array, error) {
	if bytes.HasPrefix(data, []byte(npyMagic)) {
		a, usable, err := readArray(data)
		if err == nil && !usable {
			err = errors.New("its array is not one of plain numbers in at most two dimensions")
		}
		return []Array{a}, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("damaged .npz file: %w", err)
	}
	var arrays []Array
	left := uint64(MaxBytes)
	for _, member := range archive.File {
		if member.UncompressedSize64 > left {
			return nil, fmt.Errorf("its arrays are larger than the limit of %d GiB", MaxBytes>>30)
		}
		left -= member.UncompressedSize64
		a, usable, err := readMember(member)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		} else if a.Name = strings.TrimSuffix(member.Name, ".npy"); usable {
			arrays = append(arrays, a)
		}
	}
	if arrays == nil {
		return nil, errors.New("it has no array of plain numbers in at most two dimensions")
	}
	return arrays, nil
}

func readMember(member *zip.File) (a Array, usable bool, err error) {
	r, err := member.Open()
	if err != nil {
		return a, false, err
	}
	defer r.Close()
	data, err := io.ReadAll(r) // which fails past the declared size
	if err != nil {
		return a, false, err
	}
	return readArray(data)
}

func readArray(data []byte) (a Array, usable bool, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library trusts the header
			err = fmt.Errorf("damaged .npy file: %v", cause)
		}
	}()
	if data[len(npyMagic)] > 1 && data[len(npyMagic)+5] > 0 { // a header's length, for which the library allocates
		return a, false, errors.New("damaged .npy file: its header is too long")
	}
	source := bytes.NewReader(data)
	r, err := npy.NewReader(source)
	if err != nil {
		return a, false, fmt.Errorf("damaged .npy file, or one with named fields: %w", err)
	}
	header, float := r.Header.Descr, reflect.TypeFor[float64]()
	kind := npy.TypeFrom(header.Type)
	if kind == nil || !kind.ConvertibleTo(float) || len(header.Shape) > 2 {
		return a, false, nil
	}
	a.Shape = header.Shape
	rows, columns := a.Size()
	if rows < 1 || columns < 1 {
		return a, false, nil
	} else if rows > source.Len()/int(kind.Size())/columns {
		return a, false, fmt.Errorf("the .npy file ends before its %d × %d values do", rows, columns)
	}
	read := reflect.New(reflect.SliceOf(kind))
	if err := r.Read(read.Interface()); err != nil {
		return a, false, fmt.Errorf("damaged .npy file: %w", err)
	}
	if a.Values, usable = read.Elem().Interface().([]float64); !usable {
		for _, v := range read.Elem().Seq2() {
			a.Values = append(a.Values, v.Convert(float).Float())
		}
	}
	if header.Fortran {
		a.Values = Array{Shape: []int{columns, rows}, Values: a.Values}.Transpose().Values
	}
	return a, true, nil
}

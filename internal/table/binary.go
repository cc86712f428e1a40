package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/numpy"
	"github.com/emucal/emucal/internal/store"
)

// magicBytes is how much of a file's start tells its format.
const magicBytes = 64

func (d document) magic() []byte { return []byte(d.text[:min(len(d.text), magicBytes)]) }

// isBinary reports whether the document is in one of the binary formats that are read.
func (d document) isBinary() bool {
	return store.IsArrow(d.magic()) || store.IsParquet(d.magic()) || numpy.Is(d.text)
}

// Hierarchical names the format of an HDF5 or NetCDF file, given its start, or returns "".
func Hierarchical(start string) string {
	switch {
	case strings.HasPrefix(start, "\x89HDF"):
		return "HDF5 or NetCDF-4"
	case slices.Contains([]string{"CDF\x01", "CDF\x02", "CDF\x05"}, start[:min(len(start), 4)]):
		return "NetCDF"
	}
	return ""
}

// decode returns the columns of a binary file.
func (d document) decode() (t store.Table, err error) {
	switch {
	case numpy.Is(d.text):
		return d.namedArrays()
	case store.IsParquet(d.magic()):
		if t, err = store.DecodeParquet([]byte(d.text)); err != nil {
			return t, fault.At(d.file, 0, "%v", err)
		}
	default:
		if t, err = store.Decode([]byte(d.text)); err != nil {
			return t, fault.At(d.file, 0, "cannot be read as Arrow: %v", err)
		}
	}
	return t, nil
}

func (d document) arrays() ([]numpy.Array, error) {
	arrays, err := numpy.Read([]byte(d.text))
	if err != nil {
		return nil, fault.At(d.file, 0, "%v", err)
	}
	return arrays, nil
}

// namedArrays makes a column of each vector in a .npz file, and of each column of a
// matrix v, as v_0, v_1, … Single numbers are left out.
func (d document) namedArrays() (t store.Table, _ error) {
	arrays, err := d.arrays()
	if err != nil {
		return t, err
	}
	for _, a := range arrays {
		switch rows, columns := a.Size(); {
		case a.Name == "":
			return t, fault.At(d.file, 0, "a .npy file does not name its columns").WithFix(layoutFix)
		case len(a.Shape) == 0:
		case t.Columns != nil && rows != t.Rows():
			return t, fault.At(d.file, 0, "the array %s has %d rows, but %s has %d", quote(a.Name), rows, quote(t.Columns[0].Name), t.Rows()).WithFix(layoutFix)
		case len(a.Shape) == 1:
			t.Add(a.Name, a.Values)
		default:
			for j := range columns {
				t.Add(fmt.Sprintf("%s_%d", a.Name, j), a.Column(j))
			}
		}
	}
	return t, nil
}

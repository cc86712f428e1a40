package simulator

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/numpy"
	"github.com/emucal/emucal/simulator/internal/extract"
)

// arrayValues names every number in a NumPy file as those in JSON are: v, v_0 or
// v_0_1 for the array v. The numbers of a .npy file have only their indices.
func arrayValues(arrays []numpy.Array) (values []extract.Value) {
	for _, a := range arrays {
		_, columns := a.Size()
		for k, v := range a.Values {
			name := a.Name
			for _, index := range []int{k / columns, k % columns}[:len(a.Shape)] {
				name += "_" + strconv.Itoa(index)
			}
			if a.Name == "" {
				name = strings.TrimPrefix(name, "_")
			}
			values = append(values, extract.Value{Name: name, Value: v, Error: math.NaN()})
		}
	}
	return values
}

// arrayTable writes out, for reading as any other table, the matrix of a .npy file or
// those arrays of a .npz file that are as long as the given one.
func arrayTable(arrays []numpy.Array, column string) string {
	rows, _ := arrays[max(0, slices.IndexFunc(arrays, func(a numpy.Array) bool { return a.Name == column }))].Size()
	lines := make([]string, rows+1)
	for _, a := range arrays {
		n, columns := a.Size()
		for j := 0; j < columns && n == rows; j++ {
			heading := a.Name
			if columns > 1 || heading == "" {
				heading = fmt.Sprintf("%s_%d", a.Name, j)
			}
			lines[0] += strconv.Quote(heading) + ";"
			for i, v := range a.Column(j) {
				lines[i+1] += strconv.FormatFloat(v, 'g', -1, 64) + ";"
			}
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n")+"\n", ";\n", "\n")
}

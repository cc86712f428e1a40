package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/table"
)

const (
	arrays   = "testdata/arrays/"
	longHead = "run,group,x,value\n"
)

// Every form holds three runs of v = k x² at x = 0, 1, 2, 3.
func TestCurvesInEveryForm(t *testing.T) {
	grid := table.Layout{Names: []string{"v"}, X: []float64{0, 1, 2, 3}}
	columns := table.Layout{Names: grid.Names, X: grid.X, Transposed: true}
	for name, c := range map[string]struct {
		path   string
		layout *table.Layout
	}{
		"wide":       {file(t, "V[3.0],V[2e0],V[1],V[0],v[0-3]\n9,4,1,0,7\n18,8,2,0,7\n27,12,3,0,7\n"), nil},
		"bare":       {file(t, "# v\n0 1 4 9\n0 2 8 18\n0 3 12 27\n"), &grid},
		"transposed": {file(t, "0;0;0\n1;2;3\n4;8;12\n9;18;27\n"), &columns},
		"labelled":   {file(t, "name,a,b,c\nv[0],0,0,0\nv[1],1,2,3\nv[2],4,8,12\nv[3],9,18,27\n"), &table.Layout{Transposed: true}},
		"npy":        {arrays + "fortran.npy", &grid},
		"npz":        {arrays + "runs.npz", &table.Layout{Names: grid.Names, XArray: "x", Array: "v", Transposed: true}},
		"parquet":    {arrays + "long.parquet", nil},
	} {
		files := table.RunFiles{Design: arrays + "design.npz", Outputs: []string{c.path}, OutputsLayout: c.layout, Exclude: []int{1}}
		runs, err := table.ReadRuns(files, []string{"k"}, []string{"v[1.5]"})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := fmt.Sprint(runs.Observables, runs.Design.Values.RawMatrix().Data, runs.Outputs.RawMatrix().Data, runs.Interpolation); got != "[v[0] v[1] v[2] v[3]] [1 3] [0 1 4 9 0 3 12 27] []" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestLongTableWithGridsOfItsOwn(t *testing.T) {
	files := table.RunFiles{Design: file(t, "run,k\na,1\nb,2\nc,3\n"), AtNeeded: true, Outputs: []string{file(t,
		"run,group,x,value,error\nb,v,2,4,0.4\nb,v,0,0,0.3\na,v,0,0,\na,v,1,1,\nc,v,0,0,\nc,v,0.5,1,\na,s,,5,\nb,s,,6,\nc,s,,7,\n")}}
	runs := must(table.ReadRuns(files, []string{"k"}, []string{"s", "v[1]"}))
	got := fmt.Sprint(runs.Observables, runs.Outputs.RawMatrix().Data, mat.Col(nil, 0, runs.Errors), runs.Failures)
	if want := "[v[1] s] [1 5 2 6 NaN 7] [NaN 0.25 NaN] [run c: it does not reach v[1]: the curve goes from 0 to 0.5]"; got != want || runs.Interpolation[0] == 0 {
		t.Errorf("got %s and %v, want %s", got, runs.Interpolation, want)
	}
}

func TestUnusableCurvesAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		longHead + "0,v,0,1\n0,v,1,1\n":          "does not reach v[1.5]",
		longHead + "1,v,0,1\n1,v,2,1\n":          "count its 3 rows from 0",
		longHead + "0,w,0,1\n0,w,2,1\n":          `no group gives "v[1.5]"`,
		longHead + "0,v,0,1\n0,v,,1\n0,v,2,1\n":  "some rows",
		longHead + "0,v,0,1\n0,v,2,1\n0,v,0,1\n": "comes back to x = 0",
		"v[0-1],v[1-2]\n1,1\n1,1\n1,1\n":         `no column for "v[1.5]"`,
		"\x89HDF\r\n\x1a\n\x00":                  "Python package `emucal`",
		"CDF\x01\x00":                            "NetCDF",
	} {
		_, err := table.ReadRuns(table.RunFiles{Design: arrays + "design.npz", Outputs: []string{file(t, text)}}, nil, []string{"v[1.5]"})
		refused(t, err, cause)
	}
	apart := file(t, longHead+"0,v,0,1\n0,v,1,1\n1,v,2,1\n1,v,3,1\n")
	_, err := table.ReadRuns(table.RunFiles{Design: arrays + "design.npz", Outputs: []string{apart}}, nil, nil)
	refused(t, err, "no range of x in common")
}

func FuzzRunsInAnyFormat(f *testing.F) {
	for _, name := range []string{"fortran.npy", "runs.npz", "long.parquet"} {
		data := must(os.ReadFile(filepath.Join(arrays, name)))
		f.Add(data)
		f.Add(data[:len(data)-9])
	}
	f.Add([]byte(longHead + "0,v,1,1\n0,v,2,1\n1,v,1,1\n1,v,1.7,1\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, layout := range []*table.Layout{nil, {Names: []string{"v"}, X: []float64{0, 1, 2, 3}}} {
			files := table.RunFiles{Design: arrays + "design.npz", Outputs: []string{file(t, string(data))}, OutputsLayout: layout}
			if runs, err := table.ReadRuns(files, nil, nil); err == nil && runs.Outputs.RawMatrix().Rows != 3 {
				t.Errorf("%d runs were read for a design of 3", runs.Outputs.RawMatrix().Rows)
			}
		}
	})
}

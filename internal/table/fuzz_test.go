package table_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
)

// failedCleanly reports whether there is an error, which must blame the input.
func failedCleanly(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && !fault.IsInput(err) {
		t.Fatalf("not a fault of the input: %v", err)
	}
	return err != nil
}

func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"1.5D-03", "−2", "0.12-100", "-nan"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := table.ParseNumber(text)
		if plain, plainErr := strconv.ParseFloat(text, 64); err == nil && plainErr == nil && v != plain && !math.IsNaN(v) {
			t.Errorf("%q gives %v, not %v", text, v, plain)
		}
	})
}

func FuzzMeasurements(f *testing.F) {
	for _, seed := range []string{cleanData, "observable;value;stat;sys_a\n\"a\";1,5;4%;\n", hepdataYAML, hepdataCSV, version2["Data/Data__"+hadrons+".dat"]} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		m, err := table.ReadMeasurements(write(t, dir, "t.csv", text))
		if failedCleanly(t, err) || failedCleanly(t, m.CheckErrors()) {
			return
		}
		for i, v := range m.Values {
			if math.IsNaN(v) || math.IsInf(v, 0) || !(m.Total(i) > 0) {
				t.Errorf("accepted %v ± %v", v, m.Total(i))
			}
		}
	})
}

func FuzzRuns(f *testing.F) {
	f.Add(threeRuns, "y,z\n1,2\n,\n5,6\n")
	f.Add("run a\n1 2\n", "run\ty\n1\t2\n")
	f.Add(version2["Design/Design__exp.dat"], version2[valuesFile])
	dir := f.TempDir()
	write(f, dir, "none.dat", version2["Data/Data__"+hadrons+".dat"])
	f.Fuzz(func(t *testing.T, design, outputs string) {
		files := table.RunFiles{Design: write(t, dir, "design", design), Outputs: []string{write(t, dir, "outputs", outputs)}}
		runs, err := table.ReadRuns(files, nil, nil)
		if failedCleanly(t, err) {
			return
		}
		if rows, columns := runs.Outputs.Dims(); rows != len(runs.Design.Lines) || columns != len(runs.Observables) {
			t.Errorf("%d by %d outputs for %d runs", rows, columns, len(runs.Design.Lines))
		}
	})
}

func FuzzCovarianceAndRanges(f *testing.F) {
	for _, seed := range []string{
		"observable,t[1],t[2]\nt[1],4,1\nt[2],1,9\n",
		"# Version 1.0\n# Data1 t.dat\n# Data2 t.dat\n4 1\n1 9\n",
		"#: name: c\nx,x,c\n1,1,4\n2,2,9\n",
		"name,low,high,scale\na,1,2,log\n",
		"# Version 1.0\n# Parameter k\n# - Parameter k: Log [0.1, 10]\n1\n",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	write(f, dir, "t.dat", "# Version 1.0\n# Label x y\n1 1\n2 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		path := write(t, dir, "table", text)
		if c, err := covarianceOf(t, []string{path}, []string{"t[1]", "t[2]"}); !failedCleanly(t, err) && !(c.At(0, 0) > 0 && c.At(1, 1) > 0) {
			t.Errorf("accepted %s", numbers(c))
		}
		if ranges, err := table.ReadRanges(path); !failedCleanly(t, err) {
			for _, r := range ranges {
				if !(r.Low < r.High) {
					t.Errorf("accepted %v", r)
				}
			}
		}
	})
}

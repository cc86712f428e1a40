package table_test

import (
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/emucal/emucal/internal/table"
)

const threeRuns = "a,b\n1,10\n2,20\n3,30\n"

func readRuns(t *testing.T, design, outputs string, observables ...string) (*table.Runs, error) {
	t.Helper()
	dir := t.TempDir()
	files := table.RunFiles{Design: write(t, dir, "design.csv", design), Outputs: []string{write(t, dir, "outputs.csv", outputs)}}
	return table.ReadRuns(files, []string{"b", "a"}, observables)
}

func TestOutputsKeepTheirRuns(t *testing.T) {
	for _, c := range []struct{ name, design, outputs, want string }{
		{"columns by name", threeRuns, "Z,note,Y\n2,ok,1\n4,,3\n6,ok,5\n", "[1 2 3 4 5 6]"},
		{"NaN row", threeRuns, "y,z\n1,2\nNaN,-nan\n5,inf\n", "[1 2 NaN NaN 5 NaN]"},
		{"words for missing", threeRuns, "y,z\n#N/A,NA\nnull,-\n5,6\n", "[NaN NaN NaN NaN 5 6]"},
		{"a lone nan", threeRuns, "y z\n1 2\nnan\n5 6\n", "[1 2 NaN NaN 5 6]"},
		{"first run failed", threeRuns, "y,z\n,\n3,4\n5,6\n", "[NaN NaN 3 4 5 6]"},
		{"last run failed", threeRuns, "y\tz\n1\t2\n3\t4\n\t\n", "[1 2 3 4 NaN NaN]"},
		{"failed run among empty rows", threeRuns, "y,z\n1,2\n\n,\n5,6\n,\n,\n", "[1 2 NaN NaN 5 6]"},
		{"separators as decoration", "a,b\n1,10\n,\n2,20\n3,30\n", "y,z\n,\n1,2\n3,4\n,\n5,6\n,\n", "[1 2 3 4 5 6]"},
		{"index of pandas", ",a,b\n0,1,10\n1,2,20\n2,3,30\n", ",y,z\n0,1,2\n1,,\n2,5,6\n", "[1 2 NaN NaN 5 6]"},
		{"run ids", "run,a,b\nr1,1,10\nr2,2,20\nr3,3,30\n", "y,z,Run\n5,6,r3\n1,2,r1\n", "[1 2 NaN NaN 5 6]"},
		{"ids as numbers", "run,a,b\n001,1,10\n002,2,20\n010,3,30\n", "run y z\n1.0e+01 5 6\n1e0 1 2\n2.0 3 4\n", "[1 2 3 4 5 6]"},
		{"ids that only look like numbers", "run,a,b\n1.1,1,10\n1.10,2,20\n2,3,30\n", "run,y,z\n1.10,3,4\n1.1,1,2\n", "[1 2 3 4 NaN NaN]"},
		{"parameters repeated", "a,b\n1,10\n2,20\n3,30\n", "a,b,y,z\n1.0000001,10,1,2\n,,,\n3,30,5,6\n", "[1 2 NaN NaN 5 6]"},
		{"savetxt", "# a b\n1 10\n2 20\n3 30\n", "# made by hand\n# y z\n1 2\n3 4\n5 0.6-100\n", "[1 2 3 4 5 6e-101]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			runs := must(readRuns(t, c.design, c.outputs, "y", "z"))
			same(t, "design", numbers(runs.Design.Values), "[10 1 20 2 30 3]")
			same(t, "outputs", numbers(runs.Outputs), c.want)
		})
	}
}

func TestOneColumnOfOutputs(t *testing.T) {
	for outputs, want := range map[string]string{
		"y\n1\n\n3\n":         "[1 NaN 3]",
		"y\n1\n\"\"\n3\n\n\n": "[1 NaN 3]",
		"y\n\n1\n\n2\n3\n\n":  "[1 2 3]",
	} {
		same(t, outputs, numbers(must(readRuns(t, threeRuns, outputs, "y")).Outputs), want)
	}
}

func TestAllColumnsWhenNoneAreNamed(t *testing.T) {
	runs := must(readRuns(t, threeRuns, "Results\nRuns;3\n;y;host;z\n0;1,5;node1;2\n1;3;node2;4\n2;5;node1;6\n"))
	same(t, "outputs", fmt.Sprint(runs.Observables, numbers(runs.Outputs)), "[y z][1.5 2 3 4 5 6]")
}

func TestOutputsAndErrorsInSeveralFiles(t *testing.T) {
	files := table.RunFiles{
		Design:  file(t, threeRuns),
		Outputs: []string{file(t, "z\n2\n4\n6\n"), file(t, "y,w\n1,0\n3,0\n5,0\n")},
		Errors:  []string{file(t, "z\n0.1\n0.2\n0.3\n")},
	}
	runs := must(table.ReadRuns(files, nil, []string{"y", "z"}))
	same(t, "outputs and errors", numbers(runs.Outputs)+numbers(runs.Errors), "[1 2 3 4 5 6][NaN 0.1 NaN 0.2 NaN 0.3]")
	_, err := table.ReadRuns(files, nil, []string{"y"})
	refused(t, err, `no column for "y"`)
}

func TestRoundedParametersAgree(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		format := rapid.SampledFrom([]string{"%.2f", "%.0f", "%.3g", "%.1e", "%v"}).Draw(r, "format")
		design, outputs := "a,b\n", "a,y\n"
		for _, n := range rapid.SliceOfN(rapid.IntRange(-500_000, 500_000), 1, 6).Draw(r, "a") {
			a := float64(n) / 997
			design, outputs = design+fmt.Sprintln(a, ",1"), outputs+fmt.Sprintf(format+",1\n", float32(a))
		}
		if _, err := readRuns(t, design, outputs, "y"); err != nil {
			r.Fatal(err)
		}
	})
}

func TestErrorsInAnotherOrder(t *testing.T) {
	read := func(errors string) (*table.Runs, error) {
		return table.ReadRuns(table.RunFiles{
			Design: file(t, "run,a\n1,5\n2,6\n"), Outputs: []string{file(t, "run,y\n2,20\n1,10\n")}, Errors: []string{file(t, errors)},
		}, nil, []string{"y"})
	}
	for _, errors := range []string{"run,y\n2,0.2\n1,0.1\n", "a,y\n5,0.1\n6,0.2\n"} {
		same(t, errors, numbers(must(read(errors)).Errors), "[0.1 0.2]")
	}
	for errors, cause := range map[string]string{"y\n0.2\n0.1\n": "no run ids", "a,y\n6,0.2\n5,0.1\n": "another order"} {
		_, err := read(errors)
		refused(t, err, cause)
	}
}

func TestBadRuns(t *testing.T) {
	const withIDs = "run,a,b\n1,1,10\n2,2,20\n"
	for _, c := range []struct{ design, outputs, where, cause string }{
		{threeRuns, "y,z\n1,2\n\n3,4\n", "outputs.csv:4", "2 runs here, but 3 in"},
		{threeRuns, "y,z\n1,2\n1,2\n1,2\n1,2\n1,2\n", "outputs.csv:5", "5 runs here, but 3 in"},
		{threeRuns, "y,z\n,2\n,4\nNaN,6\n", "outputs.csv", `no run has a value for "y"`},
		{threeRuns, "y,y\n1,2\n", "outputs.csv:1", `two columns are named "y"`},
		{threeRuns, "yy,z\n1,2\n", "outputs.csv:1", `no column for "y"`},
		{threeRuns, "y,z\n1,2\n3,4\n5", "outputs.csv:4", "1 cells"},
		{threeRuns, "y,z\n1,2\n****,4\n5,6", "outputs.csv:3", "not a number"},
		{"a,b\n1,10\n2,\n", "y\n1\n2\n", "design.csv:3", `"b" needs a finite number`},
		{",a,b\n0,1,10\n1,2,20\n", ",y\n1,1\n0,2\n", "outputs.csv", "another order"},
		{threeRuns, "a,y\n1,1\n3,1\n2,1\n", "outputs.csv:3", `"a" is 3 here, but 2`},
		{"a,b\n0.114,1\n0.128,2\n", "a,y\n0.13,1\n0.11,1\n", "outputs.csv:2", "another order"},
		{withIDs, "run,b,y\n1,20,1\n2,10,1\n", "outputs.csv:2", `"b" is 20 here`},
		{"a,b,job\n1,1,p\n2,2,q\n", "Job,y\nq,1\np,2\n", "outputs.csv", `column "job"`},
		{threeRuns, "run,y\n2,1\n1,1\n3,1\n", "outputs.csv", "another order"},
		{",a,b\n0,1,10\n1,2,20\n", "run,y\n2,1\n1,2\n", "outputs.csv", "another order"},
		{withIDs + "Total,3,30\n", "run,y\n1,1\n2,1\nTotal,2\n", "design.csv:4", "sums up"},
		{withIDs, "run,y\n1,1\n3,1\n", "outputs.csv:3", `run "3" is not in`},
		{withIDs, "run,y\n1,1\n1,1\n", "outputs.csv:3", "already on line 2"},
		{withIDs + "2,3,30\n", "run,y\n1,1\n", "design.csv:4", "already on line 3"},
	} {
		_, err := readRuns(t, c.design, c.outputs, "y")
		refused(t, err, c.where, c.cause)
	}
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	same(t, "points", numbers(must(table.ReadPoints(file(t, "T,t\n1,2\n"), []string{"t", "T"})).Values), "[2 1]")
	_, err := table.ReadPoints(file(t, "T\n1\n"), []string{"t", "T"})
	refused(t, err, "cannot be both")
}

func TestRanges(t *testing.T) {
	ranges := must(table.ReadRanges(file(t, "Name;Low;High;Scale\na;0;1,5;\nc;1D-2;10;LOG\n")))
	same(t, "ranges", fmt.Sprint(ranges), "[{a  0 1.5 false false 2} {c  0.01 10 true false 3}]")
	for rows, cause := range map[string]string{
		"a,1,1,": "empty", "a,0,1,log": "above 0", "a,0,1,sqrt": "linear or log", "a,0,inf,": "finite", ",0,1,": "no name", "a,0,1,\na,0,2,": "already",
	} {
		_, err := table.ReadRanges(file(t, "name,low,high,scale\n"+rows))
		refused(t, err, cause)
	}
}

func TestCovariance(t *testing.T) {
	observables := []string{"b", "a"}
	for _, text := range []string{
		"observable,a,b,c\na,4,1,0\nb,1,9,0\nc,0,0,1\n",
		",b,a\na,1,4\nb,9,1\n",
		"b,a,observable\n1,4,a\n9,1,b\n",
		"a b\n4 1\n1 9\n",
	} {
		same(t, text, numbers(must(covarianceOf(t, []string{file(t, text)}, observables))), "[9 1 1 4]")
	}
	blocks := []string{file(t, "a\n4\n"), file(t, "b\n9\n")}
	same(t, "blocks", numbers(must(covarianceOf(t, blocks, observables))), "[9 0 0 4]")
	_, err := covarianceOf(t, append(blocks, blocks[0]), observables)
	refused(t, err, "already gives")

	for text, parts := range map[string][]string{
		"observable,a,b\na,4,1\nb,1.1,9\n":      {"t.csv:3", "not symmetric", `"a"`, `"b"`, "line 2"},
		"observable,a,b\na,4,1\nb,1,0\n":        {"t.csv:3", "not positive definite"},
		"observable,a,b\na,4,1\n":               {`no row and column for "b"`},
		"observable,a,b\na,4,\nb,1,9\n":         {"t.csv:2", "finite"},
		"observable,a,b\na,4,1\nb,1,9\na,4,1\n": {"named twice"},
		"a,b\n4,1\n":                            {"2 columns but 1 rows"},
	} {
		_, err := covarianceOf(t, []string{file(t, text)}, observables)
		refused(t, err, parts...)
	}
}

func TestMatrixIsComparedWithTheErrors(t *testing.T) {
	const (
		sigma = "observable,value,sigma\nv[1],1,2\nv[2],1,3\n"
		parts = "observable,value,stat,sys\nv[1],1,3,4\nv[2],1,3,4\n"
		none  = "observable,value\nv[1],1\nv[2],1\n"
	)
	for _, c := range []struct {
		data                 string
		first, cross, second float64
		want                 string // the covariance and its use, or a part of the refusal
	}{
		{sigma, 1, 0.5, 1, "[4 3 3 9] correlation matrix; applied"},
		{sigma, 100, -50, 100, "[4 -3 -3 9] correlation matrix in percent"},
		{sigma, 1000, 500, 1000, "[4 3 3 9] correlation matrix in per mille"},
		{sigma, 99.9, 0, 100, "[4 0 0 9] correlation matrix in percent"},
		{sigma, 4, 1, 9, "[4 1 1 9] covariance; agrees"},
		{sigma, 1, 1, 36, "[1 1 1 36] covariance; its errors are 0.5 to 2 times"},
		{parts, 25, 16, 25, "[25 16 16 25] covariance; agrees"},
		{parts, 1, 0.5, 1, "of the statistical or of the whole error"},
		{parts, 9, 1, 9, "systematic errors would be lost"},
		{parts, 16, 1, 16, "statistical error would be lost"},
		{none, 1, 0.5, 1, "needs the data's errors"},
	} {
		for _, layout := range []string{"v[1],v[2]\n%[1]v,%[2]v\n%[2]v,%[3]v\n", "#: name: T\ni,j,M\n1,1,%v\n2,1,%v\n2,2,%v\n"} {
			covariance, uses, err := must(table.ReadMeasurements(file(t, c.data))).ReadCovariance([]string{file(t, fmt.Sprintf(layout, c.first, c.cross, c.second))})
			if !strings.HasPrefix(c.want, "[") || err != nil {
				refused(t, err, c.want)
			} else if got := fmt.Sprintf("%.6g %s", mat.DenseCopyOf(covariance).RawMatrix().Data, uses[len(uses)-1].Use); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			} else if strings.Contains(uses[2].Use, "replaced") == strings.Contains(c.want, "correlation") {
				t.Errorf("%s, but the errors are described as %v", c.want, uses[2])
			}
		}
	}
}

func BenchmarkReadMatrix(b *testing.B) {
	for _, size := range [][2]int{{500, 110}, {500, 10_000}} {
		names := make([]string, size[1])
		for j := range names {
			names[j] = fmt.Sprintf("y[%d]", j)
		}
		text := strings.Join(names, ",") + strings.Repeat("\n1608.1551"+strings.Repeat(",0.027441093", size[1]-1), size[0])
		path := file(b, text)
		b.Run(fmt.Sprint(size[0], "x", size[1]), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				must(table.ReadMatrix(path, names...))
			}
		})
	}
}

package table_test

import (
	"fmt"
	"strings"
	"testing"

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
	same(t, "ranges", fmt.Sprint(ranges), "[{a  0 1.5 false 2} {c  0.01 10 true 3}]")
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
		same(t, text, numbers(must(table.ReadCovariance([]string{file(t, text)}, observables))), "[9 1 1 4]")
	}
	blocks := []string{file(t, "a\n4\n"), file(t, "b\n9\n")}
	same(t, "blocks", numbers(must(table.ReadCovariance(blocks, observables))), "[9 0 0 4]")
	_, err := table.ReadCovariance(append(blocks, blocks[0]), observables)
	refused(t, err, "already gives")

	for text, parts := range map[string][]string{
		"observable,a,b\na,4,1\nb,1.1,9\n":      {"t.csv:3", "not symmetric", `"a"`, `"b"`, "line 2"},
		"observable,a,b\na,4,1\nb,1,0\n":        {"t.csv:3", "not positive definite"},
		"observable,a,b\na,4,1\n":               {`no row and column for "b"`},
		"observable,a,b\na,4,\nb,1,9\n":         {"t.csv:2", "finite"},
		"observable,a,b\na,4,1\nb,1,9\na,4,1\n": {"named twice"},
		"a,b\n4,1\n":                            {"2 columns but 1 rows"},
	} {
		_, err := table.ReadCovariance([]string{file(t, text)}, observables)
		refused(t, err, parts...)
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

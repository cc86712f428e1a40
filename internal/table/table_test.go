package table_test

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/testenv"
)

func TestTablesFromPandas(t *testing.T) {
	const script = `
import pandas as pd
pd.DataFrame({"a": [1, 2, 3], "b": [0.5, 0.25, 0.125]}).to_feather("design.arrow")
outputs = pd.DataFrame({"y": [1.5, None, 3.5], "host": ["n1", "n2", "n3"]})
outputs.to_feather("outputs.arrow")
outputs.to_feather("zstd.arrow", compression="zstd")
outputs.iloc[[1, 2, 0]].to_feather("sorted.arrow")
outputs.iloc[::-1].to_feather("reversed.arrow")
pd.DataFrame({"a": [1, 2, 3]}).rename_axis("run").to_feather("design-ids.arrow")
outputs.rename_axis("run").iloc[[1, 2, 0]].to_feather("outputs-ids.arrow")
outputs.to_csv("outputs.csv")
outputs[["y"]].to_csv("column.csv", index=False)
pd.DataFrame({"observable": ["y"], "value": [2], "sigma": ["5%"], "group": pd.Categorical(["g"])}).to_feather("data.arrow")
`
	dir := t.TempDir()
	python := exec.CommandContext(t.Context(), testenv.Python(t, "pandas", "pyarrow"), "-c", script)
	python.Dir = dir
	if output, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, outputs := range []string{"outputs.arrow", "zstd.arrow", "outputs.csv", "column.csv"} {
		runs := must(table.ReadRuns(table.RunFiles{Design: dir + "/design.arrow", Outputs: []string{dir + "/" + outputs}}, nil, nil))
		same(t, outputs, numbers(runs.Design.Values)+numbers(runs.Outputs), "[1 0.5 2 0.25 3 0.125][1.5 NaN 3.5]")
	}
	for _, outputs := range []string{"sorted.arrow", "reversed.arrow"} {
		_, err := table.ReadRuns(table.RunFiles{Design: dir + "/design.arrow", Outputs: []string{dir + "/" + outputs}}, nil, nil)
		refused(t, err, "another order")
	}
	joined := must(table.ReadRuns(table.RunFiles{Design: dir + "/design-ids.arrow", Outputs: []string{dir + "/outputs-ids.arrow"}}, nil, nil))
	same(t, "an index named run", numbers(joined.Outputs), "[1.5 NaN 3.5]")
	same(t, "data", describe(must(table.ReadMeasurements(dir+"/data.arrow"))), "[y] [g] y=[2] x=[NaN] stat=[0.1] []")
	_, err := table.ReadMeasurements(file(t, "ARROW1\x00\x00damaged"))
	refused(t, err, "Arrow")
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`v[a-z ,;"\[\]#]{0,6}\]`), 1, 4, rapid.ID).Draw(r, "names")
		values := rapid.SliceOfN(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), len(names), len(names)).Draw(r, "values")
		var text strings.Builder
		w := table.NewWriter(&text)
		w.Text(names...).EndRow()
		w.Numbers(values...).EndRow()
		if err := w.Flush(); err != nil {
			r.Fatal(err)
		}
		if got := numbers(must(table.ReadMatrix(write(t, dir, "t.csv", text.String()), names...)).Values); got != fmt.Sprint(values) {
			r.Fatalf("%q gave %s", text.String(), got)
		}
	})
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	var text strings.Builder
	w := table.NewWriter(&text)
	w.Text("=1+1", "-x", "\t@a", "a-b").Ints(-1).Numbers(-0.5).EndRow()
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	same(t, "row", text.String(), "'=1+1,'-x,'\t@a,a-b,-1,-0.5\n")
}

func TestFileSettings(t *testing.T) {
	var settings struct {
		One, Many        table.Paths
		Bare, Long, List table.DataFiles
	}
	const text = "{one: a.csv, many: ['*.csv', c.dat], bare: a.csv, long: {path: a.csv, groups: [g]}, list: ['b.*', {path: a.csv}]}"
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "odd [*] name")
	for _, name := range []string{"b.csv", "a.csv", "._a.csv"} {
		write(t, dir, name, "")
	}
	got := fmt.Sprint(settings.One, must(settings.Many.Resolve(dir)), settings.Bare, settings.Long, must(settings.List.Resolve(dir)))
	same(t, "settings", strings.ReplaceAll(got, dir, "D"), "[a.csv] [D/a.csv D/b.csv D/c.dat] [{a.csv []}] [{a.csv [g]}] [{D/b.csv []} {D/a.csv []}]")
	_, err := table.Paths{"*.tsv"}.Resolve(dir)
	refused(t, err, "no file fits")
}

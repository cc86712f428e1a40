package workflow

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/emucal/emucal/internal/fault"
)

const everyForm = `seed: 7
parameters:
  - {name: norm, range: [10, 20], label: "N"}
  - {name: c1, range: [1e-3, 10], scale: log}
  - {name: y, range: [0.4, 1.5], prior: {normal: {mean: 1, sd: 0.2}}}
design: {points: 200, validation: 40}
executor: {slurm: {time: 04:00:00}}
simulator:
  command: [python3, "{workflow}/model.py", 0.10, no]
data:
  file: data.csv
  systematics:
    eff: none
    shape: &smooth {length: 0.2}
    width: {<<: *smooth, across: all}
    taa: {correlation: full, across: none}
    lumi: {correlation: full, across: ["*_AuAu200_*", "*_PbPb*"]}
  likelihood: gaussian
emulator:
  components: 10
  kernel: squared-exponential
  mean: constant
  transform: none
  noise: constant
sampler: {method: auto, ess: 2e3}
`

func parse(t *testing.T, text string) *Workflow {
	t.Helper()
	w, err := Parse([]byte(text), "emucal.yaml", "")
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestValuesAreReadAsTyped(t *testing.T) {
	w := parse(t, everyForm)
	s := w.AllSystems()[0]
	for _, c := range []struct{ got, want any }{
		{w.Seed, uint64(7)},
		{s.Names(), []string{"norm", "c1", "y"}},
		{s.Space()[1].Low, 0.001},
		{s.Design.Points, Waves{200}},
		{w.Executor.Slurm.Time, "04:00:00"},
		{s.Simulator.Command, []string{"python3", "{workflow}/model.py", "0.10", "no"}},
		{s.Data.Systematics["eff"].Correlation, "none"},
		{s.Data.Systematics["width"].Length, 0.2},
		{len(s.Data.Systematics["lumi"].Across), 2},
		{s.Emulator.Options.Components, 10},
		{w.Sampler.ESS, 2000},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("got %#v, want %#v", c.got, c.want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyForm)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + everyForm, "CRLF": strings.ReplaceAll(everyForm, "\n", "\r\n"), "UTF-16": utf16,
		"markers": "# title\n---\n" + everyForm + "...\n", "Latin-1": "# caf\xe9\n" + everyForm,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, FileName), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if w, err := Load(dir); err != nil || !reflect.DeepEqual(w.Sections, parse(t, everyForm).Sections) {
			t.Errorf("%s: another workflow, or %v", name, err)
		}
	}
}

const twoSystems = `parameters:
  - {name: a, range: [0, 1]}
  - {name: n1, range: [0, 1]}
  - {name: n2, range: [1, 2]}
design: {points: [20, 10]}
emulator: {components: 2}
systems:
  one:
    simulator: {formula: {y: a * n}}
    rename: {n: n1}
    without: [n2]
  two:
    runs: {design: d.csv, outputs: o.csv}
    emulator: {components: 3}
    rename: {n: n2}
    without: [n1]
`

func TestSystemsInheritAndRename(t *testing.T) {
	systems := parse(t, twoSystems).AllSystems()
	one, two := systems[0], systems[1]
	got := fmt.Sprint(one.Space(), one.Design.Points, one.Emulator.Options.Components, two.Space(), two.Design, two.Emulator.Options.Components)
	if want := "[{a 0 1 false} {n 0 1 false}] [20 10] 2 [{a 0 1 false} {n 1 2 false}] <nil> 3"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for _, c := range []struct{ base, old, new, want string }{
		{everyForm, "sampler:", "samplr:", `:25: unknown key "samplr"` + "\n" + `  Did you mean "sampler"?`},
		{everyForm, "kernel:", "kernal:", `:21: emulator: unknown key "kernal"` + "\n" + `  Did you mean "kernel"?`},
		{everyForm, "scale: log", "scael: log", `:4: parameters[1]: unknown key "scael"`},
		{everyForm, "sd: 0.2", "std: 0.2", `:5: parameters[2].prior.normal: unknown key "std"`},
		{everyForm, "points: 200", "points: 2.5", `:6: design.points: expected a whole number, or a list like [a, b], found "2.5"`},
		{everyForm, "points: 200", "points: [200, 0]", ":6: design.points: a wave needs"},
		{everyForm, "points: 200", "points: 1e9", ":6: design: the design has more than"},
		{everyForm, "[10, 20]", "[10, twenty]", `:3: parameters[0].range[1]: expected a number, found "twenty"`},
		{everyForm, "[10, 20]", "[20, 10]", ":3: parameters[0].range: the range of norm is [20 10]"},
		{everyForm, "name: norm", "name: draw", ":3: parameters[0].name"},
		{everyForm, "seed: 7", "seed: -1", ":1: seed: expected a whole number that is not negative"},
		{everyForm, "seed: 7", "seed: 7\nseed: 8", ":2: "},
		{everyForm, "0.10", "{norm}", ":9: simulator.command[2]: expected text"},
		{everyForm, `"*_PbPb*"`, "*_PbPb", ":17: *_PbPb refers to no anchor"},
		{everyForm, "eff: none", "eff:", ":13: data.systematics.eff: has no value"},
		{everyForm, "  file: data.csv\n", "", ":10: data.file: the data have no file"},
		{everyForm, "design: {points: 200, validation: 40}\n", "", "design.points: nothing says how often"},
		{everyForm, "seed: 7", "runs: {design: a, outputs: b}", ":1: runs: runs that already exist replace"},
		{everyForm, "seed: 7", "validation: {design: a, outputs: b}", ":1: validation: `design.validation` already"},
		{everyForm, "validation: 40}", "validation: 40", "not valid YAML"},
		{everyForm, "emulator:", "---\nemulator:", ":20: a second YAML document"},
		{twoSystems, "{n: n2}", "{n: n3}", `:15: systems.two.rename.n: "n3" is not one of`},
		{twoSystems, "{n: n2}", "{a: n2}", ":15: systems.two.rename.a: the workflow also has"},
		{twoSystems, "  two:", "  a/b:", ":12: systems.a/b: a system's name"},
		{twoSystems, ", outputs: o.csv", "", ":13: systems.two.runs: needs both"},
		{twoSystems, "{components: 3}", "none", ":14: systems.two.emulator: without an emulator"},
		{twoSystems, "{components: 3}", "textbook", ":14: systems.two.emulator: expected none"},
		{twoSystems, "[20, 10]", "1", ":5: design.points"},
		{twoSystems, "emulator: {components: 2}", "data: {file: a}", ":6: data: with `systems:`"},
		{"", "", "# nothing\n", "the file is empty"},
		{"", "", "name,low,high\n", "expected keys and values"},
		{"", "", "a: " + strings.Repeat("[", 100_000), "nested more than"},
		{"", "", strings.Repeat("- ", 100_000), "nested more than"},
		{"", "", strings.Repeat("#", maxBytes+1), "larger than 1 MiB"},
		{"", "", bomb, "with its aliases written out"},
	} {
		_, err := Parse([]byte(strings.Replace(c.base, c.old, c.new, 1)), "emucal.yaml", "")
		if !fault.IsInput(err) || !strings.HasPrefix(err.Error(), "emucal.yaml") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q:\ngot  %v\nwant %s", c.new, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyForm)
	f.Add(twoSystems)
	missing := filepath.Join(f.TempDir(), "ranges.csv") // so that no text can name a real file
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse([]byte(text), "emucal.yaml", missing); err != nil && !fault.IsInput(err) {
			t.Fatalf("not reported as a mistake in the input: %v", err)
		}
	})
}

package simulator

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/fault"
)

func wantRefusal(t *testing.T, config Config, setup Setup, words string) {
	t.Helper()
	s, err := Open(t.Context(), config, setup)
	if err == nil {
		_ = s.Close()
	}
	if !fault.IsInput(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a mistake in the input with %q", err, words)
	}
}

func TestMistakesAreRefusedBeforeAnyRun(t *testing.T) {
	setup := workflowDir(t, map[string]string{"plain": "text", "my-model": "#!/bin/sh\n"})
	setup.Needed = []string{"y"}
	works := []string{"./my-model"}
	for words, config := range map[string]Config{
		"needs one of":            {},
		"takes only one of them":  {Command: works, Builtin: "linear"},
		"names no program":        {Command: []string{}},
		"there is no program":     {Command: []string{"./absent"}},
		"No shell is involved":    {Command: []string{"python3 model.py"}},
		"chmod":                   {Command: []string{"./plain"}},
		"Write ./my-model":        {Command: []string{"my-model"}},
		"The nearest is {a}":      {Command: []string{"./my-model", "--a={A}"}},
		"not a length of time":    {Command: works, Timeout: "04:00"},
		"must be from 0":          {Command: works, Retries: -1},
		"must be from 1":          {Command: works, Replicates: 1e6},
		"not a name inside":       {Command: works, Templates: map[string]string{"../in": "plain"}},
		"absent: no such file":    {Command: works, Templates: map[string]string{"in": "absent"}},
		"simulator.copy[0]":       {Command: works, Copy: []string{"absent"}},
		"both be named":           {Command: works, Copy: []string{"plain"}, Templates: map[string]string{"plain": "plain"}},
		"not among the templates": {Command: works, Stdin: "plain"},
		"each other's results":    {Command: works, Outputs: Sources{{File: "/results.txt"}}},
		"only one of json":        {Command: works, Outputs: Sources{{JSON: true, Column: "2"}}},
		"need a column":           {Command: works, Outputs: Sources{{Label: "1"}}},
		"need names":              {Command: works, Outputs: Sources{{Column: "2"}}},
		"has 0 groups":            {Command: works, Outputs: Sources{{Patterns: map[string]string{"y": "y = .*"}}}},
		"only to a `command`":     {Builtin: "linear", Outputs: Sources{{}}},
		"only to `command` and":   {Builtin: "linear", Copy: []string{"plain"}},
		"Choose one of":           {Builtin: "absent"},
		"needs the parameter":     {Builtin: "heavy-ion"},
		"formula.y":               {Formula: map[string]string{"y": "a + c"}},
		`no observable "y"`:       {Formula: map[string]string{"z": "a"}},
		"dakota.responses":        {Dakota: &Dakota{Driver: works}},
		"has a blank":             {Dakota: &Dakota{Driver: works, Responses: []string{"y 1"}}},
		"not an address":          {UMBridge: &UMBridge{URL: "forward"}},
	} {
		wantRefusal(t, config, setup, words)
	}
}

func TestExecutorCheck(t *testing.T) {
	for flag, ok := range map[string]bool{
		"--qos=long": true, "--comment=a b": true, "-Cskylake": true, "--exclusive": true,
		"--qos long": false, "long": false, "-Jname": false, "--array=1-3": false,
	} {
		if err := (Executor{Slurm: &Slurm{Flags: []string{flag}}}).Check(); (err == nil) != ok {
			t.Errorf("%q: %v", flag, err)
		}
	}
}

func TestArgumentsReachTheProgramAsText(t *testing.T) {
	setup := workflowDir(t, nil)
	setup.Parameters = []string{"a", `eta/s "$min"`}
	script := `printf '%s\n' "$@" "$EMUCAL_SEED"; ls; cat parameters.json >&2; echo y 1 >outputs.txt`
	s := open(t, Config{Command: append(shell(script), "-", "{workflow}", `{eta/s "$min"}`, "$(echo {a}) `id` *", "{ other } {seed}")}, setup)
	output, err := s.Run(t.Context(), []float64{0.5, 1e-7}, 42)
	printed, parameters, _ := strings.Cut(output.Log, "parameters.json\n")
	if want := setup.Dir + "\n1e-07\n$(echo 0.5) `id` *\n{ other } 42\n42\n"; err != nil || printed != want {
		t.Errorf("got %q, %v; want %q", printed, err, want)
	}
	var got map[string]float64
	if err := json.Unmarshal([]byte(parameters), &got); err != nil || !maps.Equal(got, setup.named([]float64{0.5, 1e-7})) {
		t.Errorf("parameters.json is %s: %v", parameters, err)
	}
}

func TestTemplatesCopiesAndSources(t *testing.T) {
	setup := workflowDir(t, map[string]string{
		"card.in":       "a = {a:8.3f}{b:3d} seed={seed} ${HOME} {c}\n",
		"tables/deep/t": "# x v\n1 10\n2 20\n",
		"tool":          "#!/bin/sh\necho '{\"j\": [5, {\"value\": 6, \"error\": 0.5}]}'",
	})
	s := open(t, Config{
		Command:   shell(`cat; ./tool >r.json; cp tables/deep/t out.dat`),
		Templates: map[string]string{"in/card": "card.in"}, Stdin: "in/card", Copy: []string{"tables", "tool"},
		Outputs: Sources{{Patterns: map[string]string{"s": `seed=(\d+)`}}, {File: "r.json"}, {File: "out.dat", Column: "v", Prefix: "v"}},
	}, setup)
	output, err := s.Run(t.Context(), []float64{0.25, 6.7}, 9)
	if want := "{[s j_0 j_1 v0 v1] [9 5 6 10 20] [NaN NaN 0.5 NaN NaN] [] [{v0 x [1 2]}] a =    0.250  7 seed=9 ${HOME} {c}\n}"; err != nil || fmt.Sprint(output) != want {
		t.Errorf("got %v, %v\nwant %s", output, err, want)
	}
}

func TestTheProgramMayBeATemplate(t *testing.T) {
	setup := workflowDir(t, map[string]string{"job.in": "#!/bin/sh\necho y {b} >outputs.txt"})
	s := open(t, Config{Command: []string{"./job"}, Templates: map[string]string{"job": "job.in"}}, setup)
	if output, err := s.Run(t.Context(), []float64{1, 2}, 1); err != nil || output.Values[0] != 2 {
		t.Errorf("got %v, %v", output, err)
	}
}

func TestBadResultsFailTheRunAndKeepItsLog(t *testing.T) {
	setup := workflowDir(t, map[string]string{"outputs.txt": "y 1\n", "model.sh": ""})
	for script, words := range map[string]string{
		"true":                                 "no readable outputs.txt", // although one was copied in
		": >outputs.txt":                       "holds no values",
		`printf 'y 1\nz 2.5e' >outputs.txt`:    "line 2",
		`printf 'y 1\ny 2\n' >outputs.txt`:     `"y" twice`,
		"mkfifo outputs.txt":                   "not a plain file",
		"echo y 1 >outputs.txt; exit 3":        "exit status 3",
		"echo y 1 >outputs.txt; kill -ABRT $$": "abort",
		"kill -KILL 0":                         "killed",
	} {
		s := open(t, Config{Command: shell("echo starting; " + script), Copy: []string{"outputs.txt"}}, setup)
		wantFailure(t, s, 1, words, "starting")
	}
	wantFailure(t, open(t, Config{Command: []string{"sh", "model.sh"}}, setup), 1, "{workflow}/model.sh")
}

func TestEachRunHasAFreshFolderThatIsRemoved(t *testing.T) {
	setup, scratch := workflowDir(t, nil), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	s := open(t, Config{Command: shell(`[ {a} = 0 ] || echo y 1 >outputs.txt; sleep 3600 &`)}, setup)
	if _, err := s.Run(t.Context(), []float64{1, 1}, 1); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, s, 0, "no readable outputs.txt")
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestDakotaFiles(t *testing.T) {
	d := &Dakota{Driver: []string{"./driver"}, Responses: []string{"y", "z"}, Components: []string{"mesh"}}
	words := func() string {
		return strings.Join(strings.Fields(string(d.parameters([]string{"k"}, []float64{0.25}, 7))), " ")
	}
	if got, want := words(), "1 variables 2.5000000000000000e-01 k 2 functions 1 ASV_1:y 1 ASV_2:z 1 derivative_variables 1 DVV_1:k "+
		"1 analysis_components mesh AC_1:driver 7 eval_id 0 metadata"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	d.Aprepro = true
	if got, want := words(), "{ DAKOTA_VARS = 1 } { k = 2.5000000000000000e-01 } { DAKOTA_FNS = 2 } { ASV_1:y = 1 }"; !strings.HasPrefix(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for text, want := range map[string]string{
		"1 2": "map[y:1 z:2]", "1 f\n2 g\n[ 3 ] [ 4 ]": "map[y:1 z:2]", "2 z 1 y": "map[y:1 z:2]", "1.0D+02 -inf": "map[y:100 z:-Inf]",
		" Failed": "", "1": "", "1 2 3": "", "1 y\nFAIL": "", "1 2 FAIL": "",
	} {
		output, err := d.results(text)
		if failed := err != nil || output.check() != nil; failed != (want == "") || !failed && fmt.Sprint(byName(output)) != want {
			t.Errorf("%q gave %v, %v; want %s", text, output, err, want)
		}
	}
	// Dakota does not look at a driver's exit status.
	d.Driver = shell(`echo 1 2 >"$1"; exit 3`)
	if _, err := open(t, Config{Dakota: d}, workflowDir(t, nil)).Run(t.Context(), []float64{1, 2}, 1); err != nil {
		t.Error(err)
	}
}

func TestADakotaDriverHasDakotasEnvironment(t *testing.T) {
	setup := workflowDir(t, map[string]string{
		"driver":       "#!/bin/sh\n" + `echo $(beside "$DAKOTA_PARAMETERS_FILE") $(copied) >"$DAKOTA_RESULTS_FILE"`,
		"beside":       "#!/bin/sh\n" + `awk '$2 == "b" {print $1}' "$1"`,
		"copied":       "#!/bin/sh\necho 0",
		"tools/copied": "#!/bin/sh\necho 7",
		"tools/inner":  "#!/bin/sh\ndriver",
	})
	for _, name := range []string{"driver", "inner"} {
		d := &Dakota{Driver: []string{name}, Responses: []string{"y", "z"}}
		s := open(t, Config{Dakota: d, Copy: []string{"tools/copied", "tools/inner"}}, setup)
		if output, err := s.Run(t.Context(), []float64{1, 2}, 1); err != nil || fmt.Sprint(output.Values) != "[2 7]" {
			t.Errorf("%s gave %v, %v", name, output, err)
		}
	}
}

func TestScriptThatCannotStartIsExplained(t *testing.T) {
	for script, want := range map[string]string{"#!/bin/sh\r\ntrue\r\n": "Unix line ends", "#!\n": "start it with a #! line"} {
		s := open(t, Config{Command: []string{"./model"}}, workflowDir(t, map[string]string{"model": script}))
		if _, err := s.Run(t.Context(), []float64{1, 2}, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want a mention of %q", script, err, want)
		}
	}
}

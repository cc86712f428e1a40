package simulator

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestPluginThatDiesIsReplaced(t *testing.T) {
	for _, name := range []string{"plugin", "plugin in Python"} {
		t.Run(name, func(t *testing.T) {
			config, files := conformant[name](t)
			setup := workflowDir(t, files)
			s := open(t, config, setup)
			wantFailure(t, s, crashes, "exit status 7")
			if name == "plugin" {
				wantFailure(t, s, panics, "index out of range", "sumAndProduct")
			} else {
				wantFailure(t, s, refuses, "iteration 12", "Traceback", "ValueError")
			}
			idle := s.(*pluginPool).idle[0]
			_ = idle.cmd.Process.Kill()
			<-idle.exited
			if _, err := s.Run(t.Context(), []float64{1, 1}, 1); err != nil {
				t.Errorf("a death between runs failed the next: %v", err)
			}
			setup.Parameters = []string{"a"}
			wantRefusal(t, config, setup, `needs the parameter "b"`)
		})
	}
}

func TestProgramThatIsNoPluginIsQuoted(t *testing.T) {
	setup := workflowDir(t, nil)
	wantRefusal(t, Config{Plugin: shell("echo usage: model FILE; exit 2")}, setup, "usage: model FILE")
	wantRefusal(t, Config{Plugin: shell("echo '1|2|unix|socket|grpc'; sleep 3600")}, setup, "Plugin version: 2")
}

func TestPluginSocketIsPrivate(t *testing.T) {
	s := open(t, Config{Plugin: []string{os.Args[0], "go-plugin"}}, workflowDir(t, nil))
	dir := s.(*pluginPool).idle[0].group.Dir
	sockets, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if len(sockets) != 1 {
		t.Fatalf("the sockets in %s are %v", dir, sockets)
	}
	if info, err := os.Stat(dir); err != nil || info.Mode() != fs.ModeDir|0o700 {
		t.Errorf("the socket's folder is %v, %v", info, err)
	}
}

func TestPythonKitsFormsOfResult(t *testing.T) {
	python := usePythonKit(t)
	for model, want := range map[string]string{
		"@simulator\ndef f(a, seed, c=3): return {'y': (a, 0.5), 'z': seed + c}":          "[y z] [1 12] [0.5 NaN]",
		"@simulator(observables=['y', 'z'])\ndef f(**p): return [p['a'], p['b']], [3, 4]": "[y z] [1 2] [3 4]",
		"@simulator(observables=['y', 'z'])\ndef f(b, a): return b, a":                    "[y z] [2 1] []",
	} {
		setup := workflowDir(t, map[string]string{"m.py": "from emucal_plugin import simulator\n" + model})
		output, err := open(t, Config{Plugin: []string{python, "{workflow}/m.py"}}, setup).Run(t.Context(), []float64{1, 2}, 9)
		if got := fmt.Sprint(output.Names, output.Values, output.Errors); err != nil || got != want {
			t.Errorf("%s\ngave %s, %v; want %s", model, got, err, want)
		}
	}
}

func TestPythonKitTakesAKeywordAsAParameter(t *testing.T) {
	setup := workflowDir(t, map[string]string{"m.py": "from emucal_plugin import simulator\n@simulator\ndef f(lambda_, b_): return {'y': lambda_ - b_}"})
	setup.Parameters = []string{"lambda", "b_"}
	output, err := open(t, Config{Plugin: []string{usePythonKit(t), "m.py"}}, setup).Run(t.Context(), []float64{5, 2}, 1)
	if err != nil || byName(output)["y"] != 3 {
		t.Errorf("got %v, %v", output, err)
	}
}

func TestBuiltinIsTheSameAsAPluginAndInProcess(t *testing.T) {
	model, err := Builtin("linear")
	if err != nil {
		t.Fatal(err)
	}
	var results []string
	for _, emucal := range []string{"", os.Args[0]} {
		s := open(t, Config{Builtin: "linear"}, Setup{Parameters: model.Parameters, Emucal: emucal})
		output, err := s.Run(t.Context(), []float64{0.1}, 5)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, fmt.Sprint(output))
	}
	if results[0] != results[1] {
		t.Errorf("they differ: %q", results)
	}
}

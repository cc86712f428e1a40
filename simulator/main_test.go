package simulator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/emucal/emucal/plugins"
)

// TestMain lets the test binary stand in for a plugin written in Go, and for
// emucal serving a bundled model.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "go-plugin":
		fmt.Print("A banner\nwithout an end of line")
		plugins.Serve(plugins.Model{Parameters: []string{"a", "b"}, Observables: []string{"sum", "product"}, Run: sumAndProduct})
	case "go-curve":
		plugins.Serve(plugins.Model{Curves: []string{"v"}, Run: parabola})
	case "plugin":
		model, _ := Builtin(os.Args[2])
		plugins.Serve(model)
	default:
		os.Exit(m.Run())
	}
}

// Values of the parameter a at which every test model misbehaves.
const (
	refuses = -1
	hangs   = -2
	crashes = -3
	panics  = -4
)

func sumAndProduct(_ context.Context, p map[string]float64, _ uint64) (plugins.Result, error) {
	switch p["a"] {
	case refuses:
		return plugins.Result{}, errors.New("no convergence")
	case hangs:
		time.Sleep(time.Hour)
	case crashes:
		os.Exit(7)
	case panics:
		panic("index out of range")
	}
	return plugins.Result{Values: []float64{p["a"] + p["b"], p["a"] * p["b"]}}, nil
}

// workflowDir makes a folder, whose own name needs quoting, with the given files.
func workflowDir(t *testing.T, files map[string]string) Setup {
	t.Helper()
	dir := filepath.Join(t.TempDir(), `it's a "$dir"`)
	for name, text := range files {
		writeFile(t, filepath.Join(dir, name), text)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return Setup{Dir: dir, Parameters: []string{"a", "b"}}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), mode)); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, config Config, setup Setup) Simulator {
	t.Helper()
	s, err := Open(t.Context(), config, setup)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func byName(o Output) map[string]float64 {
	return Setup{Parameters: o.Names}.named(o.Values)
}

// wantFailure checks that a run failed, with all the words in its reason or its log.
func wantFailure(t *testing.T, s Simulator, a float64, words ...string) {
	t.Helper()
	output, err := s.Run(t.Context(), []float64{a, 1}, 1)
	if _, ok := errors.AsType[*Failure](err); !ok {
		t.Fatalf("got %v and the error %v, want a failure", output, err)
	}
	for _, word := range words {
		if text := err.Error() + "\n" + output.Log; !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

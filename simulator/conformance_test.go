package simulator

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/emucal/emucal/internal/testenv"
)

const misbehave = `case $a in -1|-1.0*) echo no convergence >&2; exit 1;; -2|-2.0*) sleep 3600;; esac
`

const pythonModel = `print("A banner", flush=True)
import os, time
from emucal_plugin import simulator

@simulator
def model(a, b):
    if a == -1:
        print("iteration 12")
        raise ValueError("no convergence")
    if a == -2:
        time.sleep(3600)
    if a == -3:
        os._exit(7)
    return {"sum": a + b, "product": a * b}
`

func usePythonKit(t *testing.T) string {
	t.Helper()
	t.Setenv("PYTHONPATH", filepath.Join(testenv.Root(t), "plugins", "python"))
	return testenv.Python(t, "grpc", "google.protobuf")
}

// conformant builds, for each way of plugging in a model, one with the
// observables sum and product that refuses and hangs where it can.
//
//nolint:unparam // they share one signature
var conformant = map[string]func(t *testing.T) (Config, map[string]string){
	"command": func(*testing.T) (Config, map[string]string) {
		return Config{Command: []string{"./model", "{a}", "{b}"}}, map[string]string{"model": "#!/bin/sh\na=$1 b=$2\n" + misbehave +
			`awk -v a="$a" -v b="$b" 'BEGIN { printf "product %.17g\nsum %.17g\n", a*b, a+b }' >outputs.txt`}
	},
	"dakota": func(*testing.T) (Config, map[string]string) {
		return Config{Dakota: &Dakota{Driver: []string{"./driver"}, Responses: []string{"sum", "product"}}}, map[string]string{
			"driver": "#!/bin/sh\n" + `a=$(awk '$2 == "a" {print $1}' "$1") b=$(awk '$2 == "b" {print $1}' "$1")` + "\n" + misbehave +
				`awk -v a="$a" -v b="$b" 'BEGIN { printf "%.17g f1\n%.17g f2\n", a+b, a*b }' >"$2"`,
		}
	},
	"plugin": func(*testing.T) (Config, map[string]string) {
		return Config{Plugin: []string{os.Args[0], "go-plugin"}}, nil
	},
	"plugin in Python": func(t *testing.T) (Config, map[string]string) {
		return Config{Plugin: []string{usePythonKit(t), "model.py"}}, map[string]string{"model.py": pythonModel}
	},
	"umbridge": func(t *testing.T) (Config, map[string]string) {
		return Config{UMBridge: &UMBridge{URL: umbridgeServer(t).URL, Observables: []string{"sum", "product"}}}, nil
	},
	"formula": func(*testing.T) (Config, map[string]string) {
		return Config{Formula: map[string]string{"sum": "a + b", "product": "a * b"}}, nil
	},
}

func TestEveryAdapterIsInTheConformanceTest(t *testing.T) {
	for _, a := range adapters {
		if conformant[a.key] == nil && a.key != "builtin" { // a builtin is a plugin
			t.Errorf("%s is missing", a.key)
		}
	}
}

func TestConformance(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(conformant)) {
		t.Run(name, func(t *testing.T) {
			config, files := conformant[name](t)
			setup := workflowDir(t, files)
			s := open(t, config, setup)
			works := func(s Simulator, a float64) {
				const b = 0.1234567890123456
				output, err := s.Run(t.Context(), []float64{a, b}, 1)
				if want := map[string]float64{"sum": a + b, "product": a * b}; err != nil || !maps.Equal(byName(output), want) {
					t.Errorf("got %v, %v; want %v", output, err, want)
				}
			}
			var runs sync.WaitGroup
			for _, a := range []float64{1.0 / 3, 2e-300} {
				runs.Go(func() { works(s, a) })
			}
			runs.Wait()
			if name == "formula" {
				return
			}

			wantFailure(t, s, refuses, "no convergence")
			works(s, 2)

			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if _, err := s.Run(ctx, []float64{hangs, 1}, 1); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("an interrupted run ended in %v", err)
			}
			works(s, 3)

			config.Timeout = "50ms"
			wantFailure(t, open(t, config, setup), hangs, "time limit of 50ms")
		})
	}
}

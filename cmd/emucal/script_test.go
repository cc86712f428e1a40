package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/pipeline"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"emucal": main}) }

// TestScripts runs testdata/script/*.txtar. Besides testscript's own commands:
//
//	status N PROGRAM ARGS…   run a program and expect that exit status
//	ran DIR STAGE…           expect the latest run to have run just these stages
//	replace FILE OLD NEW     edit a file; \n is a new line
//	flip FILE                damage a byte in the middle of a file
//	same DIR DIR             expect equal Arrow files
//	alike DIR DIR            expect posteriors that agree within their Monte Carlo errors
//	near DIR NAME FIELD VALUE TOLERANCE   check a figure of a parameter in the summary
//	lock DIR                 hold a results folder until the script ends
//	needs python MODULE… | program NAME | shared PATH    skip, or fail in CI; shared sets $SHARED
//
// $SOURCE is the folder of this package.
func TestScripts(t *testing.T) {
	source, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"), RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("SOURCE", source)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "ran": ran, "replace": replace, "flip": flip, "same": same,
			"alike": alike, "near": near, "lock": lock, "needs": needs,
		},
	})
}

type testKey struct{}

func needs(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(testKey{}).(testing.TB)
	switch args[0] {
	case "python":
		testenv.Python(t, args[1:]...)
	case "program":
		testenv.Program(t, args[1])
	case "shared":
		ts.Setenv("SHARED", testenv.Shared(t, args[1]))
	default:
		ts.Fatalf("unknown need %q", args[0])
	}
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func summaryOf(ts *testscript.TestScript, dir string) *pipeline.Summary {
	results, err := pipeline.Open(ts.MkAbs(dir))
	ts.Check(err)
	summary, err := results.Summary()
	ts.Check(err)
	return summary
}

func ran(ts *testscript.TestScript, _ bool, args []string) {
	var got []string
	for _, stage := range summaryOf(ts, args[0]).Stages {
		if !stage.Cached {
			got = append(got, stage.Name)
		}
	}
	if !slices.Equal(got, args[1:]) {
		ts.Fatalf("ran %v, want %v", got, args[1:])
	}
}

func near(ts *testscript.TestScript, _ bool, args []string) {
	summary := summaryOf(ts, args[0])
	for _, q := range summary.Derived {
		summary.Parameters = append(summary.Parameters, q.Summary)
	}
	text, err := json.Marshal(summary.Parameters)
	ts.Check(err)
	var quantities []map[string]any
	ts.Check(json.Unmarshal(text, &quantities))
	var want, tolerance float64
	_, err = fmt.Sscan(args[3]+" "+args[4], &want, &tolerance)
	ts.Check(err)
	i := slices.IndexFunc(quantities, func(q map[string]any) bool { return q["name"] == args[1] })
	if i < 0 {
		ts.Fatalf("the summary has no %s", args[1])
	}
	if got := quantities[i][args[2]].(float64); got < want-tolerance || got > want+tolerance {
		ts.Fatalf("%s of %s is %v, want %v ± %v", args[2], args[1], got, want, tolerance)
	}
}

func alike(ts *testscript.TestScript, _ bool, args []string) {
	others := summaryOf(ts, args[1]).Parameters
	for i, a := range summaryOf(ts, args[0]).Parameters {
		if b := others[i]; math.Abs(a.Mean-b.Mean) > 4*math.Hypot(a.MCSE, b.MCSE) || math.Abs(a.SD/b.SD-1) > 0.15 {
			ts.Fatalf("%s is %v ± %v in one and %v ± %v in the other", a.Name, a.Mean, a.SD, b.Mean, b.SD)
		}
	}
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	lines := strings.NewReplacer(`\n`, "\n")
	text, old := ts.ReadFile(args[0]), lines.Replace(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, lines.Replace(args[2]), 1)), 0o666))
}

func flip(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	data[len(data)/2] ^= 0x41
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o666))
}

func same(ts *testscript.TestScript, _ bool, args []string) {
	files, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "*.arrow"))
	ts.Check(err)
	if len(files) == 0 {
		ts.Fatalf("no Arrow files in %s", args[0])
	}
	for _, file := range files {
		if name := filepath.Base(file); ts.ReadFile(file) != ts.ReadFile(filepath.Join(args[1], name)) {
			ts.Fatalf("%s differs", name)
		}
	}
}

func lock(ts *testscript.TestScript, _ bool, args []string) {
	unlock, err := store.Lock(ts.MkAbs(args[0]))
	ts.Check(err)
	ts.Defer(func() { _ = unlock() })
}

package main

import (
	"bufio"
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emucal/emucal/pipeline/results"
)

var killedWorkflow = map[string]string{
	"emucal.yaml": `
parameters: [{name: a, range: [0, 1]}, {name: b, range: [0, 1]}]
design: {points: 16, validation: 6}
simulator: {command: [sh, "{workflow}/model.sh", "{a}", "{b}", "{seed}", "{workflow}"]}
data: {file: data.csv}
sampler: {ess: 400}
`,
	"model.sh": `echo >>"$4/calls"
awk -v a="$1" -v b="$2" -v s="$3" 'BEGIN { e = (s % 101 - 50) / 5000; print "u", a + b + e, 0.006; print "v", a - b * b - e, 0.006 }' >outputs.txt`,
	"data.csv": "observable,value,sigma\nu,1,0.1\nv,0.25,0.1\n",
}

// runUntilKilled starts `emucal run`, and kills it a delay after it begins a step
// of the given stage or a later one. It returns when each stage began and, unless
// the run came to its end, the stage in which it died.
func runUntilKilled(t *testing.T, dir, out string, stage int, delay time.Duration) (began map[int]time.Time, died int, killed bool) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "emucal", "run", dir, "--out", out, "--jobs", "2", "--verbose")
	stderr, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	var (
		log   strings.Builder
		timer *time.Timer
	)
	began = map[int]time.Time{}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		log.WriteString(lines.Text() + "\n")
		i := slices.IndexFunc(results.Stages, func(name string) bool { return strings.HasPrefix(lines.Text(), name) })
		if i < 0 || !strings.Contains(lines.Text(), " running, because ") || !began[i].IsZero() {
			continue
		}
		if began[i], died = time.Now(), i; i >= stage && timer == nil {
			timer = time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
			defer timer.Stop()
		}
	}
	began[len(results.Stages)] = time.Now()
	if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
		t.Fatalf("%v\n%s", err, &log)
	}
	return began, died, !cmd.ProcessState.Exited()
}

func TestAHundredKillsChangeNoByte(t *testing.T) {
	if testing.Short() {
		t.Skip("starts emucal over a hundred times")
	}
	const jobs = 2
	dir := t.TempDir()
	for name, text := range killedWorkflow {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	calls := func() int {
		text, _ := os.ReadFile(filepath.Join(dir, "calls"))
		return len(text)
	}
	stages, unbroken := len(results.Stages), t.TempDir()
	began, _, _ := runUntilKilled(t, dir, unbroken, stages, 0)
	runs := calls()

	// Each stage is aimed at in turn, since by the clock the short ones would hardly be hit.
	random := rand.New(rand.NewPCG(1, 2))
	kills, total := make([]int, stages), 0
	for round := 0; total < 100 || slices.Contains(kills, 0); round++ {
		if round == 100 {
			t.Fatalf("the kills by stage are only %v", kills)
		}
		out, before, spare := t.TempDir(), calls(), 0
		for shot, killed := 0, true; killed; shot++ {
			stage, delay := min(shot/3, stages), time.Duration(0)
			if stage < stages {
				delay = time.Duration(random.Float64() * float64(began[stage+1].Sub(began[stage])) / float64(3-shot%3))
			}
			var died int
			if _, died, killed = runUntilKilled(t, dir, out, stage, delay); killed {
				kills[died]++
				total++
				if results.Stages[died] == "simulate" {
					spare += jobs
				}
			}
		}
		if made := calls() - before; made > runs+spare {
			t.Errorf("%d runs took %d calls, of which only %d were in flight at a kill", runs, made, spare)
		}
		sameArrowFiles(t, unbroken, out)
	}
	t.Logf("kills in %v: %v", results.Stages, kills)
}

func sameArrowFiles(t *testing.T, want, got string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(want, "*.arrow"))
	if !slices.Contains(files, filepath.Join(want, "posterior.arrow")) {
		t.Fatalf("there are only %v", files)
	}
	for _, file := range files {
		a, errA := os.ReadFile(file)
		b, errB := os.ReadFile(filepath.Join(got, filepath.Base(file)))
		if err := errors.Join(errA, errB); err != nil || !bytes.Equal(a, b) {
			t.Errorf("%s differs: %v", filepath.Base(file), err)
		}
	}
}

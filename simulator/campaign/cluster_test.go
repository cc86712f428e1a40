package campaign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/simulator"
)

// startSlurm starts a real cluster of one node, without accounting, that caps
// arrays at the given size and forgets a job seconds after its end.
func startSlurm(t *testing.T, arraySize string) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a Slurm cluster")
	}
	tool := testenv.Shared(t, "tools/slurm-local")
	testenv.Program(t, "sbatch")
	dir, err := os.MkdirTemp("", "slurm") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_LOCAL_MAX_ARRAY_SIZE", arraySize)
	t.Setenv("SLURM_LOCAL_MIN_JOB_AGE", "2")
	t.Setenv("SLURM_LOCAL_CPUS", "32")
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	t.Cleanup(func() {
		if err := errors.Join(exec.CommandContext(context.Background(), tool, "stop", dir).Run(), os.RemoveAll(dir)); err != nil {
			t.Errorf("stopping Slurm: %v", err)
		}
	})
	start := exec.CommandContext(t.Context(), tool, "start", dir)
	start.Stderr = os.Stderr
	if err := start.Run(); err != nil {
		t.Fatalf("starting Slurm: %v", err)
	}
}

func onSlurm(t *testing.T, settings simulator.Slurm, lines string) *fixture {
	t.Helper()
	f := newFixture(t, lines)
	f.Executor.Slurm = &settings
	return f
}

func (f *fixture) slurm(program string, arguments ...string) string {
	f.t.Helper()
	output, err := exec.CommandContext(f.t.Context(), program, arguments...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v: %s", program, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f *fixture) submissions() int { return f.logs.FilterMessageSnippet("submitted the job").Len() }

const waitForGo = `until [ -e "$here/go" ]; do sleep 0.1; done`

func TestSlurm(t *testing.T) {
	startSlurm(t, "4")
	t.Run("a site that limits jobs and drops calls", testAwkwardSite)
	for name, test := range map[string]func(*testing.T){
		"arrays split and counts add up": testArraysSplit,
		"settings pass through":          testSettingsPassThrough,
		"re-attaching":                   testReattaching,
		"cancelling":                     testCancelling,
		"cancelling held tasks":          testCancellingHeldTasks,
		"lost tasks":                     testLostTasks,
		"broken set-up":                  testBrokenSetup,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// Scripts in front of the real commands refuse arrays of more than two tasks, lose
// the answer to every submission that is accepted, and fail the queue's third call.
func testAwkwardSite(t *testing.T) {
	bin := t.TempDir()
	for name, script := range map[string]string{
		"sbatch": `case "$*" in *--array=0-[01]\ *) %s "$@"; echo Socket timed out ;; *) echo QOSMaxSubmitJobPerUserLimit ;; esac >&2; exit 1`,
		"squeue": `echo >>"$0.calls"; [ $(wc -l <"$0.calls") != 3 ] && exec %s "$@"`,
	} {
		text := "#!/bin/sh\n" + fmt.Sprintf(script, testenv.Program(t, name))
		if err := os.WriteFile(filepath.Join(bin, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	f := onSlurm(t, simulator.Slurm{}, "")
	f.run(4)
	f.wantCalls(4)
	wantText(t, f.logs.All(), "at most 2 are kept queued", "waiting for Slurm to answer")
}

func testCancellingHeldTasks(t *testing.T) {
	f := onSlurm(t, simulator.Slurm{Flags: []string{"--hold"}}, "")
	interrupt, _ := f.background(3)
	eventually(t, "the tasks are queued", func() bool { return f.status().Queued == 3 })
	_ = interrupt()
	if tasks, err := Cancel(t.Context(), f.Dir); tasks != 3 || err != nil || f.status().Queued > 0 {
		t.Errorf("cancelled %d tasks, %v; the status is %+v", tasks, err, f.status())
	}
	f.Executor.Slurm.Flags = nil
	f.run(3)
	f.wantCalls(3)
}

func testArraysSplit(t *testing.T) {
	f := onSlurm(t, simulator.Slurm{RunsPerTask: 2}, `[ $((x % 10)) != 7 ] || { echo odd point; exit 1; }`)
	f.run(19, 7, 17)
	f.wantCalls(19)
	wantText(t, f.read("runs/design.failures"), "odd point")
	if s := f.status(); s.Done != 17 || s.Failed != 2 || f.submissions() != 3 || f.inodes() > 7 {
		t.Errorf("%d arrays left %d files and the status %+v", f.submissions(), f.inodes(), s)
	}
}

func testSettingsPassThrough(t *testing.T) {
	f := onSlurm(t, simulator.Slurm{
		Partition: "local", Account: "physics", Time: "00:07:00", Memory: "100M", CPUs: 2, MaxQueued: 1,
		Flags: []string{`--comment=it's "$HOME"`}, Setup: []string{"export MODULE=loaded"},
	}, `{ echo $MODULE; scontrol show job $SLURM_JOB_ID; } >"$here/job"`)
	f.run(2)
	wantText(t, f.read("job"), "loaded", "Account=physics", "TimeLimit=00:07:00", "MinMemoryNode=100M", "CPUs/Task=2", `Comment=it's "$HOME"`)
	if f.submissions() != 2 {
		t.Errorf("one task at a time took %d arrays", f.submissions())
	}

	f.Executor.Slurm.Partition = "absent"
	_, err := f.try(t.Context(), 3)
	if wantText(t, err, "nvalid partition"); !fault.IsInput(err) || f.inodes() > 6 {
		t.Errorf("a refused job left %d files and the error %v", f.inodes(), err)
	}
}

func testReattaching(t *testing.T) {
	f := onSlurm(t, simulator.Slurm{}, waitForGo)
	interrupt, _ := f.background(3)
	eventually(t, "the tasks run", func() bool { return f.calls() == 3 })
	if err := interrupt(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if s := f.status(); s.Attached || s.Running != 3 {
		t.Errorf("the status is %+v", s)
	}
	// As if emucal had been killed while it waited for sbatch.
	arrays, err := readArrays(f.Dir)
	f.must(errors.Join(err, os.Remove(arrays[0].path(progressFile))))

	interrupt, _ = f.background(3)
	eventually(t, "it attaches", func() bool { return f.logs.FilterMessageSnippet("attaching to 3").Len() > 0 })
	_ = interrupt()
	f.write("go", "")
	eventually(t, "the tasks end unattended", func() bool { return f.status().Done == 3 })
	f.run(3)
	if f.wantCalls(3); f.submissions() != 1 || f.inodes() > 6 {
		t.Errorf("%d arrays left %d files", f.submissions(), f.inodes())
	}
}

func testCancelling(t *testing.T) {
	f := onSlurm(t, simulator.Slurm{RunsPerTask: 2}, `[ $((x % 2)) = 0 ] || `+waitForGo)
	_, wait := f.background(4)
	eventually(t, "each task is at its second run", func() bool { return f.calls() == 4 })
	if tasks, err := Cancel(t.Context(), f.Dir); tasks != 2 || err != nil {
		t.Errorf("cancelled %d tasks, %v", tasks, err)
	}
	if err := wait(); !errors.Is(err, ErrCancelled) {
		t.Errorf("got %v", err)
	}
	eventually(t, "the tasks have ended", func() bool { return f.status().Running == 0 })
	f.write("go", "")
	f.run(4)
	f.wantCalls(4 + 2)
}

func testLostTasks(t *testing.T) {
	f := onSlurm(t, simulator.Slurm{}, `echo $SLURM_ARRAY_JOB_ID >"$here/job"
case $x in
1) kill -KILL $PPID ;;
2) `+waitForGo+` ;;
esac`)
	interrupt, _ := f.background(3)
	eventually(t, "one task is left", func() bool { s := f.status(); return s.Done == 1 && s.Failed == 1 && f.calls() == 3 })
	_ = interrupt()
	job := strings.TrimSpace(f.read("job"))
	f.slurm("scancel", job+"_2")
	eventually(t, "Slurm has forgotten the job", func() bool {
		arrays, _ := readArrays(f.Dir)
		queue, err := query(t.Context(), arrays)
		return err == nil && len(queue) == 0
	})
	f.write("go", "")
	wantText(t, f.run(3, 1).Failures, "ended as FAILED")
	f.wantCalls(3 + 1)
}

func testBrokenSetup(t *testing.T) {
	f := onSlurm(t, simulator.Slurm{RunsPerTask: 3, MaxQueued: 2, Setup: []string{"no-such-command load gcc"}}, "")
	_, err := f.try(t.Context(), 300)
	if wantText(t, err, "runs all failed", "no-such-command: command not found"); f.submissions() > 2 {
		t.Errorf("it submitted %d arrays", f.submissions())
	}
}

// The full size takes minutes, since Slurm looks at time limits twice a minute.
func TestSlurmAtFullSize(t *testing.T) {
	if os.Getenv("EMUCAL_LONG_TESTS") == "" {
		t.Skip("set EMUCAL_LONG_TESTS=1")
	}
	startSlurm(t, "500")
	f := onSlurm(t, simulator.Slurm{Time: "1"}, `case $x in 250) sleep 3600 ;; 750) exit 1 ;; esac`)
	wantText(t, f.run(1000, 250, 750).Failures, "250 its Slurm task ended as TIMEOUT")
	if f.wantCalls(1000); f.submissions() != 2 {
		t.Errorf("it submitted %d arrays", f.submissions())
	}
}

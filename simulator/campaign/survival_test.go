package campaign

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/simulator"
)

// spawner leaves a child that ignores SIGTERM and, where it can be found again, a
// grandchild in a session of its own whose parent is gone.
func spawner(t *testing.T) (script string, processes int) {
	t.Helper()
	script, processes = `trap '' TERM; sleep 3600 & echo $$ $! >>"$here/pids"`+"\n", 2
	if runtime.GOOS == "linux" {
		testenv.Program(t, "setsid")
		script, processes = script+`(setsid sleep 3600 & echo $! >>"$here/pids")`+"\n", 3
	}
	return script + "wait", processes
}

func (f *fixture) waitUntilAllHaveEnded() {
	ps := testenv.Program(f.t, "ps")
	eventually(f.t, "no process is left", func() bool {
		states, _ := exec.CommandContext(f.t.Context(), ps, "-o", "stat=", "-p", strings.Join(strings.Fields(f.read("pids")), ",")).Output()
		for _, state := range strings.Fields(string(states)) {
			if state[0] != 'Z' {
				return false
			}
		}
		return true
	})
}

func TestNoProcessOutlivesTheHost(t *testing.T) {
	for _, kind := range []string{"command", "plugin"} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
			t.Run(fmt.Sprint(kind, " ", signal), func(t *testing.T) {
				script, processes := spawner(t)
				f := newFixture(t, script)
				if kind == "plugin" {
					f.Config = simulator.Config{Plugin: []string{f.Setup.Emucal, "plugin"}}
				}
				host, scratch := f.host(5, 0), t.TempDir()
				host.Env = append(os.Environ(), "TMPDIR="+scratch)
				f.must(host.Start())
				eventually(t, "two runs have spawned", func() bool { return len(strings.Fields(f.read("pids"))) == 2*processes })
				f.must(host.Process.Signal(signal))
				_ = host.Wait()
				f.waitUntilAllHaveEnded()
				eventually(t, "the runs' folders are gone", func() bool { left, _ := os.ReadDir(scratch); return len(left) == 0 })
				if s := f.status(); s.Waiting != 5 {
					t.Errorf("the status is %+v", s)
				}
			})
		}
	}
}

func TestNoProcessOutlivesATimeLimit(t *testing.T) {
	script, _ := spawner(t)
	f := newFixture(t, script)
	f.Config.Timeout = "0.5"
	_, err := f.try(t.Context(), 1)
	wantText(t, err, "time limit of 500ms")
	f.waitUntilAllHaveEnded()
}

// A limit on the size of files cuts a write short just as a full disk does.
func TestAFullDiskLosesOnlyTheRunsInFlight(t *testing.T) {
	f := newFixture(t, "")
	output, err := f.host(40, 5000).CombinedOutput()
	if wantText(t, string(output), "cannot save a run"); err == nil {
		t.Error("the host did not fail")
	}
	if s := f.status(); s.Done == 0 || s.Failed > 0 || s.Done < f.calls()-f.Jobs {
		t.Errorf("after %d calls the status is %+v", f.calls(), s)
	}
	f.run(40)
	if f.calls() > 40+f.Jobs {
		t.Errorf("the simulator was called %d times", f.calls())
	}
}

func TestAFlippedByteLosesNoRun(t *testing.T) {
	f := newFixture(t, "")
	f.run(3)
	for _, name := range []string{"runs/" + journalName, "runs/design.plan"} {
		intact := f.read(name)
		for i := 0; i < len(intact); i += 97 {
			damaged := []byte(intact)
			damaged[i] ^= 1
			f.write(name, string(damaged))
			f.run(3)
		}
	}
	f.wantCalls(3)
}

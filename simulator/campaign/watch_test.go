package campaign

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/emucal/emucal/simulator"
)

// pauseAt2 holds the run at x = 2 before and after it reads the slope.
const pauseAt2 = `pause() { [ $x != 2 ] || { : >"$here/at$1"; until [ -e "$here/past$1" ]; do sleep 0.02; done; }; }
pause 1; slope=$(cat "$here/slope.dat"); pause 2
echo y $((slope * x)) >outputs.txt; exit`

// during lets the run at x = 2 see one edit, makes another, and returns the campaign's error.
func (f *fixture) during(n int, first, second func()) error {
	_, wait := f.background(n)
	for i, edit := range []func(){first, second} {
		step := string(rune('1' + i))
		eventually(f.t, "the run pauses", func() bool { return exists(filepath.Join(f.Setup.Dir, "at"+step)) })
		edit()
		f.write("past"+step, "")
	}
	return wait()
}

func (f *fixture) slope(text string) func() { return func() { f.write("slope.dat", text) } }

// inFlight holds the tests that apply here and on a cluster alike.
var inFlight = map[string]func(*testing.T, *simulator.Slurm){
	"an edit stops the campaign, and spoils no result": func(t *testing.T, cluster *simulator.Slurm) {
		f := pausing(t, cluster)
		if err := f.during(3, f.slope("3"), func() {}); !errors.Is(err, simulator.ErrChanged) {
			t.Errorf("got %v", err)
		} else {
			wantText(t, err, "slope.dat changed")
		}
		f.slope("2")()
		f.run(3)
		f.wantCalls(3 + 1)
	},
	"an edit that is undone within a run has the run made again": func(t *testing.T, cluster *simulator.Slurm) {
		f := pausing(t, cluster)
		f.must(f.during(3, f.slope("3"), f.slope("2")))
		f.run(3)
		f.wantCalls(3 + 1)
	},
	"keeping the runs keeps those that were in flight": func(t *testing.T, cluster *simulator.Slurm) {
		f := pausing(t, cluster)
		wantText(t, f.during(3, f.slope("2\n"), func() {}), "slope.dat changed")
		f.makeCostly()
		f.wantRefusal(3, "slope.dat", "3 finished runs")
		f.KeepRuns = true
		f.run(3)
		f.wantCalls(3)
	},
	"saving notes stops nothing": func(t *testing.T, cluster *simulator.Slurm) {
		f := pausing(t, cluster)
		f.write("notes.txt", "old")
		f.must(f.during(3, func() { f.write("notes.txt", "new") }, func() { f.write("export.h5", "1") }))
		f.run(3)
		f.wantCalls(3)
	},
	"a simulator may write into the folder": func(t *testing.T, cluster *simulator.Slurm) {
		// Nothing in the text shows that the files in $list are written.
		f := newFixture(t, `for list in count.dat scratch/last.dat scratch/run_$x.dat; do date +%s$$ | tee -a "$here/$list"; done
echo $x >"$here/state.dat"; cat "$here/state.dat"; chmod +x "$here/model.sh"`)
		f.Executor.Slurm = cluster
		f.write("count.dat", "0")
		f.write("state.dat", "0")
		f.Jobs = 1
		for _, n := range []int{6, 6, 7, 7} {
			f.run(n)
		}
		f.wantCalls(7)
		if _, changed := f.identity(); changed != "" {
			t.Errorf("the changes are %q", changed)
		}
	},
}

func pausing(t *testing.T, cluster *simulator.Slurm) *fixture {
	f := newFixture(t, pauseAt2)
	f.Executor.Slurm, f.Jobs = cluster, 1
	f.slope("2")()
	return f
}

func TestRunsInFlight(t *testing.T) {
	for name, test := range inFlight {
		t.Run(name, func(t *testing.T) { test(t, nil) })
	}
}

func TestRunsInFlightOnSlurm(t *testing.T) {
	startSlurm(t, "4")
	for name, test := range inFlight {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, &simulator.Slurm{MaxQueued: 1})
		})
	}
	t.Run("an edit while nobody follows the jobs", func(t *testing.T) {
		t.Parallel()
		f := pausing(t, &simulator.Slurm{RunsPerTask: 4})
		interrupt, _ := f.background(4)
		eventually(t, "the run pauses", func() bool { return exists(filepath.Join(f.Setup.Dir, "at1")) })
		_ = interrupt()
		f.slope("3")()
		f.write("past1", "")
		f.write("past2", "")
		eventually(t, "the task ends", func() bool { s := f.status(); return s.Running+s.Queued == 0 })
		f.slope("2")()
		f.run(4)
	})
}

func TestAVersionedSimulatorMayWriteAFileInItsArguments(t *testing.T) {
	f := newFixture(t, `echo $x >>"$4"`)
	f.write("visited.dat", "x\n")
	f.Config.Command, f.Config.Version, f.Jobs = append(f.Config.Command, "{workflow}/visited.dat"), "1", 1
	f.run(3)
	f.run(4)
	f.wantCalls(4)
}

func TestAProgramOnPathIsWatched(t *testing.T) {
	f, bin := pausing(t, nil), t.TempDir()
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	install := func(text string) {
		f.must(os.WriteFile(filepath.Join(bin, "new"), []byte("#!/bin/sh\n"+text+"\nexec sh \"$@\""), 0o777))
		f.must(os.Rename(filepath.Join(bin, "new"), filepath.Join(bin, "decay")))
	}
	install("")
	f.Config.Command[0] = "decay"
	wantText(t, f.during(5, func() { install("# rebuilt") }, func() {}), "$PATH/decay changed")
	install("")
	f.run(5)
	f.wantCalls(5 + 1)
}

func TestAPluginThatLoadedAnEditIsReplaced(t *testing.T) {
	// The process crashes at x = 2, so its successor loads the edit, which is undone
	// during the retry.
	f := newFixture(t, `pause() { : >"$here/at$1"; until [ -e "$here/past$1" ]; do sleep 0.02; done; }
[ $x != 2 ] || if [ -e "$here/past1" ]; then pause 2; else pause 1; kill -KILL $PPID; fi`)
	f.Config, f.Jobs = simulator.Config{Plugin: []string{f.Setup.Emucal, "plugin"}, Retries: 1}, 1
	f.Config.Depends = []string{"slope.dat"}
	f.slope("2")()
	f.must(f.during(6, f.slope("3"), f.slope("2")))
	f.run(6)
}

func TestWatchingASimulatorThatStoresNoRuns(t *testing.T) {
	f := withModule(t, `cat "$here"/scratch/*`)
	first, _ := f.identity()
	for _, text := range []string{"1", "22"} {
		f.must(f.Watch(func() error { f.write("scratch/a.dat", text); return nil }))
		if name, _ := f.identity(); name != first {
			t.Errorf("the name went from %s to %s", first, name)
		}
	}
	wantText(t, f.Watch(func() error { f.write("physics.sh", "slope=3"); return nil }), "physics.sh changed")
	if name, changed := f.identity(); name == first || changed != "physics.sh" {
		t.Errorf("got %s with changes in %q", name, changed)
	}
}

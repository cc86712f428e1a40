package campaign

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
)

func TestNoFinishedRunIsMadeAgain(t *testing.T) {
	f := newFixture(t, "")
	f.run(5)
	f.run(5)
	f.Config.Timeout, f.Config.Retries, f.Jobs = "1h", 2, 1
	f.run(8) // a further wave
	f.wantCalls(8)

	moved := filepath.Join(t.TempDir(), "moved")
	f.must(os.Rename(f.Setup.Dir, moved))
	f.Setup.Dir, f.Dir = moved, filepath.Join(moved, "runs")
	f.run(8)
	f.wantCalls(8)
	if f.logs.Len() > 0 {
		t.Errorf("nothing was orphaned, but it said %v", f.logs.All())
	}
}

func TestBadRunsFailAloneAndKeepTheirLogs(t *testing.T) {
	f := newFixture(t, `echo "said at $x"
case $x in
1) exit ;;
2) echo y >outputs.txt; exit ;;
3) echo other 1 >outputs.txt; exit ;;
4) echo y nan >outputs.txt; exit ;;
5) exit 9 ;;
6) printf 'z 1\ny 12\n' >outputs.txt; exit ;;
esac`)
	results := f.run(9, 1, 2, 3, 4, 5)
	wantText(t, results.Failures, "1 it left no readable outputs.txt", "2 in its outputs.txt, line 1",
		"3 it gave no value for y; it gave other", "4 it gave no finite number for y", "5 it ended with exit status 9")
	wantText(t, f.read("runs/design.failures"), "said at 1", "said at 3", "said at 4", "point 5: x=5 seed=106")
	if s := f.status(); s.Done != 4 || s.Failed != 5 || s.Waiting != 0 || s.Attached {
		t.Errorf("the status is %+v", s)
	}
	f.run(9, 1, 2, 3, 4, 5)
	f.wantCalls(9)
}

func TestValuesFollowTheirLabels(t *testing.T) {
	f := newFixture(t, `case $x in
0|1) printf 'y %s\nz 7\n' $((2 * x)) ;;
2) printf 'z 7\ny 4\n' ;;
3) echo y 6 ;;
esac >outputs.txt; exit`)
	f.Setup.Needed = nil // so that half a file shows only against the others
	if got := fmt.Sprint(f.run(4, 3).Values.RawMatrix().Data); got != "[0 7 2 7 4 7 NaN NaN]" {
		t.Errorf("got %s", got)
	}
}

func TestRetries(t *testing.T) {
	f := newFixture(t, `[ $x != 1 ] || [ $(grep -c 1 "$here/calls") -gt 2 ] || exit 1
[ $x != 2 ] || [ -e "$here/mended" ] || exit 1`)
	f.Config.Retries = 2
	f.run(4, 2)
	f.wantCalls(1 + 3 + 3 + 1)

	f.write("mended", "")
	f.RetryFailed = true
	f.run(4)
	f.wantCalls(8 + 1)
	if f.read("runs/design.failures") != "" {
		t.Error("a mended failure is still listed")
	}
}

func TestEarlyStopShowsTheSimulatorsMessageAndIsNotFinal(t *testing.T) {
	for _, points := range []int{2, 30} {
		f := newFixture(t, `[ -e "$here/licence" ] || { echo cannot find libfoo.so >&2; exit 127; }`)
		f.Jobs = 1
		_, err := f.try(t.Context(), points)
		wantText(t, err, "cannot find libfoo.so", "exit status 127")
		f.wantCalls(min(points, firstFailures))
		f.write("licence", "")
		f.run(points)
	}
}

func TestBadFirstPointsDoNotStopACampaignTwice(t *testing.T) {
	f := newFixture(t, `[ $x -ge 6 ] || exit 1`)
	f.Jobs = 1
	if _, err := f.try(t.Context(), 8); err == nil {
		t.Fatal("it did not stop")
	}
	f.run(8, 0, 1, 2, 3, 4, 5)
}

func TestALongStreakOfFailuresStopsACampaign(t *testing.T) {
	f := newFixture(t, "")
	f.Config, f.Jobs = simulator.Config{Formula: map[string]string{"y": "sqrt(5 - x)"}}, 1
	_, err := f.try(t.Context(), 200)
	wantText(t, err, "50 runs in a row failed")
}

func TestDataThatTheRunsLackCostNothing(t *testing.T) {
	f := newFixture(t, "")
	f.run(6)
	f.Setup.Needed = []string{"Y"}
	if _, err := f.try(t.Context(), 10); !fault.IsInput(err) {
		t.Errorf("got %v", err)
	}
	f.wantCalls(6)
}

func TestReplicatesAreAveraged(t *testing.T) {
	f := newFixture(t, `printf 'y %s\nz 1 0.5\nc 0.1\n' $seed >outputs.txt; exit`)
	f.Config.Replicates = 2
	_, err := f.try(t.Context(), 1)
	f.must(err)
	f.Config.Replicates = 3
	results, err := f.try(t.Context(), 1)
	f.must(err)
	f.wantCalls(3)
	var seeds []float64
	for replicate := range 3 {
		seeds = append(seeds, float64(simulator.Seed(100, replicate)))
	}
	mean, sd := stat.MeanStdDev(seeds, nil)
	want := fmt.Sprintf("%.9g %.9g", []float64{mean, 1, 0.1}, []float64{sd / math.Sqrt(3), 0.5 / math.Sqrt(3), math.NaN()})
	if got := fmt.Sprintf("%.9g %.9g", results.Values.RawRowView(0), results.Errors.RawRowView(0)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// makeCostly rewrites the journal as if each run had taken an hour.
func (f *fixture) makeCostly() {
	l, err := readLedger(filepath.Join(f.Dir, journalName))
	f.must(err)
	for _, r := range l.records {
		r.Seconds = 3600
		r.Ended++
		f.must(l.write(r))
	}
	f.must(l.close())
}

func TestANewDesignIsRefusedIfTheRunsWereCostly(t *testing.T) {
	f := newFixture(t, "")
	f.run(3)
	f.makeCostly()
	points, seeds := line(3)
	seeds[0]++
	_, err := f.Run(t.Context(), points, seeds)
	wantText(t, err, "1 finished runs", "[200, 100]")
	f.wantCalls(3)
}

func TestFailuresDependOnlyOnThePresentData(t *testing.T) {
	// z is missing at the first six points, and w at two.
	const model = `{ echo y $((2 * x)); [ $x -lt 6 ] || echo z 1; [ $x -lt 2 ] || echo w 1; } >outputs.txt; exit`
	outcome := func(f *fixture, needed string) string {
		f.Setup.Needed, f.Jobs = strings.Fields(needed), 1
		results, err := f.try(t.Context(), 9)
		text := fmt.Sprint("stops: ", err != nil)
		if err != nil {
			results, err = f.try(t.Context(), 9)
		}
		f.must(err)
		return fmt.Sprint(text, results.Observables, results.Values.RawMatrix().Data, results.Failures, f.status().Failed)
	}
	f := newFixture(t, model)
	for _, needed := range []string{"y w", "y", "y z", "y", "w y"} {
		if got, want := outcome(f, needed), outcome(newFixture(t, model), needed); got != want {
			t.Errorf("for %s got %s, but a fresh folder gives %s", needed, got, want)
		}
	}
	f.wantCalls(9)

	f = newFixture(t, model)
	f.Setup.Needed, f.Jobs = []string{"y", "z"}, 1
	if _, err := f.try(t.Context(), 9); err == nil {
		t.Fatal("it did not stop")
	}
	f.Setup.Needed = []string{"y"}
	f.run(9)
	f.wantCalls(9)
}

func TestStatusOfACampaignInProgressAndInterrupted(t *testing.T) {
	f := newFixture(t, `[ $x -lt 3 ] || [ -e "$here/go" ] || { echo step 7; echo >>"$here/hanging"; sleep 3600; }`)
	interrupt, _ := f.background(9)
	eventually(t, "two runs hang", func() bool { return len(f.read("hanging")) == 2 })
	if s := f.status(); !s.Attached || s.Done != 3 || s.Running != 2 || s.Waiting != 4 || s.SecondsLeft <= 0 {
		t.Errorf("the status is %+v", s)
	}
	if err := interrupt(); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "step 7") {
		t.Errorf("got %v", err)
	}
	if s := f.status(); s.Attached || s.Done != 3 || s.Failed != 0 || s.Waiting != 6 {
		t.Errorf("the status is %+v", s)
	}
	f.write("go", "")
	f.run(9)
	f.wantCalls(5 + 6)
}

func TestATrialIsKeptOnlyIfItIsGood(t *testing.T) {
	f := newFixture(t, `[ -e "$here/mended" ] || exit 1`)
	points, seeds := line(3)
	if trial, err := f.Try(t.Context(), points, seeds); err != nil || trial.Failure == "" || trial.Left != 3 {
		t.Errorf("got %+v, %v", trial, err)
	}
	f.write("mended", "")
	if trial, err := f.Try(t.Context(), points, seeds); err != nil || trial.Failure != "" || trial.Left != 2 || trial.Names[0] != "y" {
		t.Errorf("got %+v, %v", trial, err)
	}
	f.run(3)
	f.wantCalls(1 + 3)
}

func TestALargeCampaignTakesFewFiles(t *testing.T) {
	f := newFixture(t, "")
	f.Config = simulator.Config{Formula: map[string]string{"y": "2 * x"}}
	f.run(20_000)
	before := f.read("runs/" + journalName)
	f.run(20_000)
	if f.read("runs/"+journalName) != before || f.inodes() > 6 {
		t.Errorf("resuming made runs again, or there are %d files", f.inodes())
	}
	f.Config.Replicates = 1000
	_, err := f.try(t.Context(), 20_000)
	wantText(t, err, "the limit is")
}

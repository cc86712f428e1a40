package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/slurm"
)

// The states that a cluster of one node cannot be brought into at will.
func TestAccountingForATaskOfThreeRuns(t *testing.T) {
	const neverBegan = -1
	for _, c := range []struct {
		state            slurm.State
		finished, losses int
		log              string
		failed, again    int
	}{
		{state: slurm.Completed, finished: 3},
		{state: slurm.Unknown, finished: 3},
		{state: slurm.Timeout, failed: 1, again: 2},
		{state: slurm.Timeout, finished: 1, again: 2},
		{state: slurm.Unknown, log: "*** JOB 7 CANCELLED DUE TO TIME LIMIT ***", failed: 1, again: 2},
		{state: slurm.OutOfMemory, failed: 1, again: 2},
		{state: slurm.Failed, finished: neverBegan, failed: 3},
		{state: slurm.Cancelled, finished: 1, failed: 2},
		{state: slurm.Failed, finished: neverBegan, log: simulator.ErrChanged.Error(), again: 3},
		{state: slurm.Preempted, again: 3},
		{state: slurm.NodeFail, losses: spareAttempts - 1, again: 3},
		{state: slurm.Unknown, losses: spareAttempts, failed: 1, again: 2},
		{state: slurm.Completed, finished: 2}, // the last may not have reached this node yet
		{state: "SOME_NEW_STATE"},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			f := newFixture(t, "")
			f.Progress = func(int, int) {}
			points, seeds := line(3)
			runs := planRuns("id", f.Setup.Parameters, points, seeds, 1)
			a := &array{Setup: f.Setup, Tasks: make([][]queued, 1)}
			for _, r := range runs {
				a.Tasks[0] = append(a.Tasks[0], queued{r, c.losses})
			}
			f.must(a.create(f.Dir, nil))
			a.progress.Submitted = true
			f.must(os.WriteFile(a.log(0), []byte(c.log), 0o666))
			if c.finished != neverBegan {
				worker, err := readLedger(a.journal(0))
				f.must(err)
				f.must(worker.open())
				for _, r := range runs[:c.finished] {
					f.must(worker.add(&record{run: r, Values: floats{1}, layout: newLayout(identity{Name: "id"}, nil, f.Setup.Needed)}))
				}
				f.must(worker.close())
			}

			ledger, err := readLedger(filepath.Join(f.Dir, journalName))
			f.must(err)
			cl := &cluster{session: &session{Campaign: f.Campaign, ledger: ledger}, losses: map[string]int{}, missing: map[string]time.Time{}}
			cl.identity.Name, a.Identity.Name = "id", "id"
			cl.await(runs)
			f.must(cl.settle(a, slurm.Queue{a.Name: {0: c.state}}))
			f.must(ledger.close())

			if open := max(0, c.finished)+c.failed+c.again < len(runs); open != exists(a.dir) {
				t.Fatalf("the array's folder should be left: %v", open)
			} else if open {
				return
			}
			if failed := len(ledger.records) - max(0, c.finished); failed != c.failed || cl.left != c.again {
				t.Errorf("%d failed and %d are to be submitted again", failed, cl.left)
			}
		})
	}
}

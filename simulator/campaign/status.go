package campaign

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/emucal/emucal/simulator/internal/slurm"
)

// Status is how far one campaign has come. Each of its runs is counted once, as
// done, failed, running or waiting.
type Status struct {
	Name    string `json:"name"`
	Total   int    `json:"total"`
	Done    int    `json:"done"`
	Failed  int    `json:"failed"`
	Running int    `json:"running"`
	Waiting int    `json:"waiting"`
	// Queued is how many of the waiting runs are in a cluster's queue.
	Queued int `json:"queued"`
	// Attached says that a process is making or following the runs.
	Attached bool `json:"attached"`
	// SecondsPerRun is the mean of the runs that have ended, or 0.
	SecondsPerRun float64 `json:"seconds_per_run"`
	// SecondsLeft assumes that as many runs go on at once as now. It is 0 while
	// none is running or none has ended.
	SecondsLeft float64 `json:"seconds_left"`
	// Reasons counts the failed runs by cause, and Logs is the file with their logs.
	Reasons map[string]int `json:"reasons,omitempty"`
	Logs    string         `json:"logs,omitempty"`
	// Lost is how many of the waiting runs had ended, and are gone from the journal.
	Lost int `json:"lost,omitempty"`
	// Note says what is damaged or could not be found out, or what keeps queued runs from starting.
	Note string `json:"note,omitempty"`
}

// ReadStatus describes the campaigns in a folder, without disturbing any.
func ReadStatus(ctx context.Context, dir string, finished ...Finished) ([]Status, error) {
	plans, err := readPlans(dir, finished)
	if err != nil {
		return nil, err
	}
	arrays, err := readArrays(dir)
	if err != nil {
		return nil, err
	}
	queue, unreachable := query(ctx, arrays)
	// Records move from the tasks' journals to the campaign's: read in that order.
	var fresh []*record
	if err := eachRecord(arrays, func(r *record) error { fresh = append(fresh, r); return nil }); err != nil {
		return nil, err
	}
	ledger, err := readLedger(filepath.Join(dir, journalName))
	if err != nil {
		return nil, err
	}
	for _, r := range fresh {
		ledger.remember(r)
	}
	active := activeRuns(arrays, queue, fresh)
	var statuses []Status
	for _, p := range plans {
		status := p.status(dir, ledger, active)
		if status.Lost = ledger.lost(p); status.Lost > 0 {
			status.Note = ledger.path + " " + lacks(status.Lost)
		} else if unreachable != nil {
			status.Note = "the queue is unknown: " + unreachable.Error()
		} else if status.Queued > 0 {
			status.Note = strings.Join(queue.Obstacles(), " ")
		}
		if status.Total+status.Lost > 0 {
			statuses = append(statuses, status)
		}
	}
	return statuses, nil
}

// activeRuns tells of each unfinished run in a live task whether it is running.
func activeRuns(arrays []*array, queue slurm.Queue, finished []*record) map[string]bool {
	ended := map[string]bool{}
	for _, r := range finished {
		ended[r.Key] = true
	}
	running := map[string]bool{}
	for _, a := range arrays {
		for _, task := range a.unsettled() {
			state := queue.State(a.Name, task)
			if !state.Live() || a.cancelled && state != slurm.Running {
				continue
			}
			next := state != slurm.Pending
			for _, job := range a.Tasks[task] {
				if !ended[job.Key] {
					running[job.Key], next = next, false
				}
			}
		}
	}
	return running
}

func (p *plan) status(dir string, ledger *ledger, active map[string]bool) Status {
	s := Status{Name: p.Name, Total: len(p.Keys), Attached: isLocked(file(dir, p.Name, ".lock")), Reasons: map[string]int{}}
	records := ledger.lookUp(p.Keys)
	_, required := chooseColumns(records, p.Needed)
	timed := 0
	for i, r := range records {
		if r != nil && r.Seconds > 0 {
			timed++
			s.SecondsPerRun += (r.Seconds - s.SecondsPerRun) / float64(timed)
		}
		switch running, queued := active[p.Keys[i]]; {
		case running:
			s.Running++
		case queued:
			s.Queued++
		case r == nil:
		case r.defect(required) == "":
			s.Done++
		case !s.Attached || r.Ended >= p.RetriesBefore:
			s.Failed++
			s.Reasons[r.defect(required)]++
		}
	}
	left := s.Total - s.Done - s.Failed
	if s.Attached && p.Jobs > 0 {
		s.Running = min(p.Jobs, left)
	}
	if s.Waiting = left - s.Running; s.Running > 0 {
		// The runs in progress are half done on average.
		s.SecondsLeft = s.SecondsPerRun * (float64(s.Waiting)/float64(s.Running) + 0.5)
	}
	if logs := file(dir, p.Name, ".failures"); exists(logs) {
		s.Logs = logs
	}
	return s
}

func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

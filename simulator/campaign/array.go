package campaign

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/journal"
	"github.com/emucal/emucal/simulator/internal/slurm"
)

// The files of a job array's folder. Besides these, task i has i.log and
// i.journal: appending to one file from many nodes is not safe.
const (
	arraysFolder  = "slurm"
	arrayFile     = "array"    // what to run; written before submitting, and never again
	progressFile  = "progress" // what the submitting side knows
	scriptFile    = "job.sh"
	cancelledFile = "cancelled"
)

// array is a job array, and all that its workers need to know.
type array struct {
	Name     string           `json:"name"` // of the Slurm job
	Campaign string           `json:"campaign"`
	Config   simulator.Config `json:"config"`
	Setup    simulator.Setup  `json:"setup"`
	Identity identity         `json:"identity"`
	Tasks    [][]queued       `json:"tasks"`

	dir       string
	progress  progress
	cancelled bool
}

// queued is a run in a task.
type queued struct {
	run
	// Losses counts the earlier tasks that ended while they were at this run.
	Losses int `json:"losses,omitempty"`
}

type progress struct {
	// Submitted is set once Slurm is known to have taken the array.
	Submitted bool `json:"submitted"`
	// Settled marks the tasks that have ended and are accounted for in the journal.
	Settled []bool `json:"settled"`
}

// create gives the array a name and a folder under dir.
func (a *array) create(dir string, setupLines []string) error {
	id := strings.ToLower(rand.Text()[:12])
	a.Name, a.dir = "emucal-"+id, filepath.Join(dir, arraysFolder, id)
	a.progress.Settled = make([]bool, len(a.Tasks))
	if err := os.MkdirAll(a.dir, 0o777); err != nil {
		return err
	}
	script := fmt.Sprintf("#!/bin/bash\nset -e\n%s\nexec %s worker %s \"$SLURM_ARRAY_TASK_ID\"\n",
		strings.Join(setupLines, "\n"), slurm.Quote(a.Setup.Emucal), slurm.Quote(a.dir))
	if err := os.WriteFile(a.path(scriptFile), []byte(script), 0o666); err != nil {
		return err
	}
	return journal.Save(a.path(arrayFile), a)
}

func readArray(dir string) (*array, error) {
	a, err := journal.Load[array](filepath.Join(dir, arrayFile))
	if a != nil {
		a.dir, a.Identity.dir = dir, a.Setup.Dir
	}
	return a, err
}

// readArrays returns the arrays that were made in a campaign's folder and are not
// yet wholly accounted for.
func readArrays(dir string) ([]*array, error) {
	entries, err := os.ReadDir(filepath.Join(dir, arraysFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var arrays []*array
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		a, err := readArray(filepath.Join(dir, arraysFolder, entry.Name()))
		if err != nil {
			return nil, err
		} else if a == nil {
			continue // its maker was killed, and it was never submitted
		}
		a.progress.Settled, a.cancelled = make([]bool, len(a.Tasks)), exists(a.path(cancelledFile))
		if err := journal.Read(a.path(progressFile), func(p progress) { a.progress = p }); err != nil {
			return nil, err
		}
		arrays = append(arrays, a)
	}
	return arrays, nil
}

// onCluster reports whether a cluster may still be making the campaign's runs.
func (c Campaign) onCluster() bool {
	arrays, _ := readArrays(c.Dir) // a session reports what cannot be read
	return c.Executor.Slurm != nil && slices.ContainsFunc(arrays, func(a *array) bool { return a.Campaign == c.Name })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (a *array) path(name string) string { return filepath.Join(a.dir, name) }
func (a *array) journal(task int) string { return a.path(strconv.Itoa(task) + ".journal") }
func (a *array) log(task int) string     { return a.path(strconv.Itoa(task) + ".log") }

// unsettled lists the tasks that are not yet accounted for.
func (a *array) unsettled() []int {
	var tasks []int
	for task, settled := range a.progress.Settled {
		if !settled {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// results returns a task's record of each run that has ended, confirmed or not.
func (a *array) results(task int) (map[string]*record, error) {
	l, err := readLedger(a.journal(task))
	for _, r := range l.unconfirmed {
		l.records[r.Key] = cmp.Or(l.records[r.Key], r)
	}
	return l.records, err
}

// eachRecord visits what the arrays' workers have finished so far.
func eachRecord(arrays []*array, visit func(*record) error) error {
	for _, a := range arrays {
		for _, task := range a.unsettled() {
			results, err := a.results(task)
			if err != nil {
				return err
			}
			for _, key := range slices.Sorted(maps.Keys(results)) {
				if err := visit(results[key]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func query(ctx context.Context, arrays []*array) (slurm.Queue, error) {
	names := make([]string, len(arrays))
	for i, a := range arrays {
		names[i] = a.Name
	}
	return slurm.Query(ctx, names)
}

// cancel marks the array first, so that whoever sees its tasks end knows why.
func (a *array) cancel(ctx context.Context, onlyPending bool) error {
	a.cancelled = true
	if err := os.WriteFile(a.path(cancelledFile), nil, 0o666); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return slurm.Cancel(ctx, a.Name, onlyPending)
}

// Cancel ends the cluster jobs that were submitted from a campaign's folder, and
// returns how many tasks were waiting or running. Finished runs are kept, and the
// others are made by the next [Campaign.Run].
func Cancel(ctx context.Context, dir string) (tasks int, err error) {
	arrays, err := readArrays(dir)
	if err != nil {
		return 0, err
	}
	queue, err := query(ctx, arrays)
	if err != nil {
		return 0, err
	}
	for _, a := range arrays {
		for _, task := range a.unsettled() {
			if queue.State(a.Name, task).Live() {
				tasks++
			}
		}
		err = errors.Join(err, a.cancel(ctx, false))
	}
	return tasks, err
}

// Work makes the runs of one task of the job array in dir. It is what a job
// script starts, and is safe to repeat.
func Work(ctx context.Context, dir string, task int) (err error) {
	a, err := readArray(dir)
	if err != nil {
		return err
	}
	if a == nil || task < 0 || task >= len(a.Tasks) {
		return fmt.Errorf("%s holds no task %d; the results folder must be on a file system that the nodes share", dir, task)
	}
	runner, err := openRunner(ctx, a.Config, a.Setup, a.Identity)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	runner.continued = make(chan os.Signal, 1)
	signal.Notify(runner.continued, syscall.SIGCONT)
	defer signal.Stop(runner.continued)
	results, err := readLedger(a.journal(task))
	if err != nil {
		return err
	}
	// The journal's existence says that the task got as far as its first run.
	if err := results.open(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, results.close()) }()
	defer func() { err = errors.Join(err, runner.flush(results.add)) }()
	for _, job := range a.Tasks[task] {
		if results.records[job.Key] != nil {
			continue
		}
		if err := runner.make(ctx, job.run, results.add); err != nil {
			return err
		}
		if len(results.unconfirmed) > 0 {
			if err := a.Identity.Verify(); err != nil {
				return err
			}
		}
	}
	return nil
}

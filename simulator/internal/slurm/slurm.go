// Package slurm calls the commands of a Slurm cluster. Jobs are known by their
// names, which are chosen before submitting: an id would be lost if emucal were
// killed while waiting for it. Accounting is never needed.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/simulator/internal/process"
)

// State is a task's state as squeue names it, or Unknown.
type State string

// The states that are told apart.
const (
	Unknown     State = "" // never submitted, or ended and forgotten
	Pending     State = "PENDING"
	Running     State = "RUNNING"
	Completed   State = "COMPLETED"
	Failed      State = "FAILED"
	Cancelled   State = "CANCELLED"
	Timeout     State = "TIMEOUT"
	OutOfMemory State = "OUT_OF_MEMORY"
	Deadline    State = "DEADLINE"
	NodeFail    State = "NODE_FAIL"
	BootFail    State = "BOOT_FAIL"
	Preempted   State = "PREEMPTED"
)

// Live reports whether a task may still produce something. A state that is not
// known here counts as live.
func (s State) Live() bool {
	return !slices.Contains([]State{Unknown, Completed, Failed, Cancelled, Timeout, OutOfMemory, Deadline, NodeFail, BootFail, Preempted}, s)
}

// Queue holds the states of the tasks of job arrays, by name and index.
type Queue map[string]map[int]State

// unlisted is the index of a line that stands for several tasks.
const unlisted = -1

// State returns one task's state.
func (q Queue) State(name string, task int) State {
	if state, ok := q[name][task]; ok {
		return state
	}
	return q[name][unlisted]
}

// Query asks for the state of this user's jobs with the given names.
func Query(ctx context.Context, names []string) (Queue, error) {
	if len(names) == 0 {
		return nil, nil
	}
	text, err := call(ctx, "squeue", "--noheader", "--all", "--array", "--states=all", user(),
		"--name="+strings.Join(names, ","), "--format=%j|%K|%T")
	return parseQueue(text), err
}

func parseQueue(text string) Queue {
	queue := Queue{}
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		if len(fields) != 3 {
			continue
		}
		name := fields[0]
		task, err := strconv.Atoi(fields[1])
		if err != nil {
			task = unlisted
		}
		if queue[name] == nil {
			queue[name] = map[int]State{}
		}
		if !queue[name][task].Live() {
			queue[name][task] = State(fields[2])
		}
	}
	return queue
}

// Limits are a cluster's bounds on jobs.
type Limits struct {
	// ArrayTasks is the most tasks in one array whose indices start at 0.
	ArrayTasks int
	// Jobs is the most tasks that the cluster holds, for all its users.
	Jobs int
}

// ReadLimits asks the cluster for its limits.
func ReadLimits(ctx context.Context) (Limits, error) {
	text, err := call(ctx, "scontrol", "show", "config")
	if err != nil {
		return Limits{}, err
	}
	limits := parseLimits(text)
	if limits.ArrayTasks == 0 {
		return limits, errors.New("this cluster allows no job arrays")
	}
	return limits, nil
}

func parseLimits(config string) Limits {
	setting := func(name string, otherwise int) int {
		if match := regexp.MustCompile(`(?i)\b` + name + `\s*=\s*(\d{1,9})`).FindStringSubmatch(config); match != nil {
			otherwise, _ = strconv.Atoi(match[1])
		}
		return otherwise
	}
	size := setting("MaxArraySize", 1001) // Slurm's defaults
	return Limits{ArrayTasks: min(size, setting("max_array_tasks", size)), Jobs: setting("MaxJobCount", 10_000)}
}

// Array is a job array to submit.
type Array struct {
	Name   string
	Tasks  int
	Script string // the path of the job script
	Dir    string // where the tasks start
	LogDir string // task i prints into i.log there
	Flags  []string
}

// ErrQueueFull says that the site lets this user queue no more tasks for now.
var ErrQueueFull = errors.New("the limit on queued jobs is reached")

// Submit queues an array. After an error it may be queued all the same.
func Submit(ctx context.Context, a Array) error {
	if strings.Contains(a.LogDir, `\`) {
		return fmt.Errorf("a job cannot log into %s, which has a backslash", a.LogDir)
	}
	// Flags beat SBATCH_ variables, and later flags earlier ones.
	_, err := call(ctx, "sbatch", append(slices.Clone(a.Flags),
		"--parsable", "--no-requeue", "--open-mode=append", "--job-name="+a.Name, fmt.Sprintf("--array=0-%d", a.Tasks-1),
		"--chdir="+a.Dir, "--output="+strings.ReplaceAll(a.LogDir, "%", "%%")+"/%a.log", a.Script)...)
	if err != nil && strings.Contains(err.Error(), "MaxSubmit") {
		return fmt.Errorf("%w: %w", ErrQueueFull, err)
	}
	return err
}

// Cancel ends an array's tasks: all of them, or only those that have not started.
func Cancel(ctx context.Context, name string, onlyPending bool) error {
	arguments := []string{user(), "--name=" + name}
	if onlyPending {
		arguments = append(arguments, "--state=PENDING")
	}
	_, err := call(ctx, "scancel", arguments...)
	return err
}

// Quote makes any text one word of a job script.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func user() string { return "--user=" + strconv.Itoa(os.Getuid()) }

// meddling matches the variables that would hide jobs, or make a command wait.
var meddling = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_(WAIT|ERROR|CLUSTERS)=)`)

// call runs a command in a group of its own: an sbatch that outlived emucal could
// submit a job after the next emucal had found that there was none.
func call(ctx context.Context, name string, arguments ...string) (string, error) {
	group, err := process.NewGroup()
	if err != nil {
		return "", err
	}
	defer group.Close()
	group.Unmarked = true
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, arguments...)
	cmd.Env = slices.DeleteFunc(os.Environ(), meddling.MatchString)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := group.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("%s: %w%s", name, err, process.Printed(stderr.String()))
	}
	return stdout.String(), nil
}

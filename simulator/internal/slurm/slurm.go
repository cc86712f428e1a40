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
	"time"

	"github.com/emucal/emucal/simulator/internal/process"
)

// Limits are a cluster's bounds on jobs.
type Limits struct {
	// ArrayTasks is the most tasks in one array whose indices start at 0.
	ArrayTasks int
	// Jobs is the most tasks that the cluster holds, for all its users.
	Jobs int
	// Message is how long the controller may take over a request.
	Message time.Duration
}

// ReadLimits asks the cluster for its limits. It refuses an environment that
// would send jobs to another cluster, where squeue would not look for them.
func ReadLimits(ctx context.Context) (Limits, error) {
	text, err := callAgain(ctx, "scontrol", "show", "config")
	if err != nil {
		return Limits{}, err
	}
	if other := os.Getenv("SBATCH_CLUSTERS"); other != "" && other != setting(text, "ClusterName") {
		return Limits{}, fmt.Errorf("SBATCH_CLUSTERS asks for the cluster %q, where emucal could not follow its jobs; "+
			"unset it, or run emucal on that cluster's login node", other)
	}
	limits := parseLimits(text)
	if limits.ArrayTasks == 0 {
		return limits, errors.New("this cluster allows no job arrays")
	}
	return limits, nil
}

// setting returns a value from what `scontrol show config` prints, or "".
func setting(config, name string) string {
	if match := regexp.MustCompile(`(?i)\b` + name + ` *= *([^\s,]+)`).FindStringSubmatch(config); match != nil {
		return match[1]
	}
	return ""
}

func parseLimits(config string) Limits {
	number := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(setting(config, name)); err == nil {
			return n
		}
		return otherwise
	}
	size := number("MaxArraySize", 1001) // Slurm's defaults
	return Limits{
		ArrayTasks: min(size, number("max_array_tasks", size)),
		Jobs:       number("MaxJobCount", 10_000),
		Message:    time.Duration(number("MessageTimeout", 10)) * time.Second,
	}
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

var (
	// ErrQueueFull says that the site lets this user queue no more tasks for now.
	ErrQueueFull = errors.New("the limit on queued jobs is reached")
	// ErrBusy says that the controller could not be reached, did not answer in time
	// or asked to be tried later. It may carry out the request all the same.
	ErrBusy = errors.New("the controller is busy or out of reach")
)

// The texts are those of Slurm's slurm_errno.c, and its names for reasons.
var (
	busy = regexp.MustCompile(`(?i)timed out|unable to contact|zero bytes|(connection|send|receive|shutdown) failure|` +
		`connection (refused|reset)|missing socket|unexpected message|insane message|protocol authentication|` +
		`standby mode|try again|temporarily`)
	submitLimit = regexp.MustCompile(`(Max|Grp)Submit`)
	namedLimit  = regexp.MustCompile(`\b(Assoc|QOS|Max)[A-Z]\w+`)
)

// isSubmitLimit reports whether sbatch refused for the number of queued jobs. Its
// general text for a breach of policy counts, unless another limit is named.
func isSubmitLimit(message string) bool {
	return submitLimit.MatchString(message) || strings.Contains(message, "job submit limit") && !namedLimit.MatchString(message)
}

// Submit queues an array. After an error it may be queued all the same.
func Submit(ctx context.Context, a Array) error {
	if strings.Contains(a.LogDir, `\`) {
		return fmt.Errorf("a job cannot log into %s, which has a backslash", a.LogDir)
	}
	// Flags beat SBATCH_ variables, and later flags earlier ones.
	_, err := call(ctx, "sbatch", append(slices.Clone(a.Flags),
		"--parsable", "--no-requeue", "--open-mode=append", "--job-name="+a.Name, fmt.Sprintf("--array=0-%d", a.Tasks-1),
		"--chdir="+a.Dir, "--output="+strings.ReplaceAll(a.LogDir, "%", "%%")+"/%a.log", a.Script)...)
	if err != nil && isSubmitLimit(err.Error()) {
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
	_, err := callAgain(ctx, "scancel", arguments...)
	return err
}

// Quote makes any text one word of a job script.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func user() string { return "--user=" + strconv.Itoa(os.Getuid()) }

// meddling matches the variables that would hide jobs, or make a command wait.
var meddling = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_(WAIT|ERROR|CLUSTERS)=)`)

// callAgain is call for a command that is safe to repeat while the controller is busy.
func callAgain(ctx context.Context, name string, arguments ...string) (text string, err error) {
	const attempts = 3 // each waits for the controller by itself
	for range attempts {
		if text, err = call(ctx, name, arguments...); !errors.Is(err, ErrBusy) {
			break
		}
	}
	return text, err
}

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
		if busy.Match(stderr.Bytes()) {
			err = ErrBusy
		}
		return "", fmt.Errorf("%s: %w%s", name, err, process.Printed(stderr.String()))
	}
	return stdout.String(), nil
}

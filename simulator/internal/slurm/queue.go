package slurm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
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

// split parts a state from the reason that squeue prints after it.
func (s State) split() (State, string) {
	state, reason, _ := strings.Cut(string(s), "|")
	return State(state), reason
}

// Queue holds the states of the tasks of job arrays, with their reasons, by name and index.
type Queue map[string]map[int]State

// unlisted is the index of a line that stands for several tasks.
const unlisted = -1

// State returns one task's state.
func (q Queue) State(name string, task int) State {
	state, _ := cmp.Or(q[name][task], q[name][unlisted]).split()
	return state
}

// Query asks for the state of this user's jobs with the given names.
func Query(ctx context.Context, names []string) (Queue, error) {
	if len(names) == 0 {
		return nil, nil
	}
	text, err := call(ctx, "squeue", "--noheader", "--all", "--array", "--states=all", user(),
		"--name="+strings.Join(names, ","), "--format=%j|%K|%T|%r")
	return parseQueue(text), err
}

func parseQueue(text string) Queue {
	queue := Queue{}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 3)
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
		if known, _ := queue[name][task].split(); !known.Live() {
			queue[name][task] = State(fields[2])
		}
	}
	return queue
}

var (
	// ordinaryWait matches the reasons of a task that only awaits its turn.
	ordinaryWait = regexp.MustCompile(`^(|None|Priority|Resources|Prolog|Cleaning|JobArrayTaskLimit)$`)
	// neverStarts matches those of a task that asks for what the site does not grant.
	neverStarts = regexp.MustCompile(`^(Partition(TimeLimit|NodeLimit|Config)|QOSMin|Invalid|BadConstraints|MaxMemPerLimit)|Per(Job|Node)|NotAllowed|NeverSatisfied`)
)

// Obstacles has a sentence for each reason, other than their turn, for which
// tasks wait.
func (q Queue) Obstacles() []string {
	sentences := map[string]bool{}
	for _, tasks := range q {
		for _, task := range tasks {
			switch state, reason := task.split(); {
			case state != Pending || ordinaryWait.MatchString(reason):
			case neverStarts.MatchString(reason):
				sentences[fmt.Sprintf("Slurm cannot start the tasks as they were submitted (%s): "+
					"run `emucal cancel`, change executor.slurm and run again.", reason)] = true
			default:
				sentences[fmt.Sprintf("Slurm holds tasks back (%s).", reason)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(sentences))
}

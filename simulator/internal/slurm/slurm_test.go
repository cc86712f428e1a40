package slurm

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParseQueue(t *testing.T) {
	queue := parseQueue("a|0|COMPLETED\na|1|RUNNING\na|1|PREEMPTED\nb|2-9%8|PENDING\nb|0|TIMEOUT\nnoise\n")
	got := [...]State{queue.State("a", 0), queue.State("a", 1), queue.State("a", 2), queue.State("b", 0), queue.State("b", 5), queue.State("c", 0)}
	if want := [...]State{Completed, "RUNNING", Unknown, Timeout, Pending, Unknown}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseLimits(t *testing.T) {
	for config, want := range map[string]Limits{
		"": {1001, 10_000, 10 * time.Second},
		"MaxArraySize            = 500\nMaxJobCount = 70\nMessageTimeout = 60 sec":   {500, 70, time.Minute},
		"MaxArraySize = 5000\nSchedulerParameters = bf_continue,max_array_tasks=9\n": {9, 10_000, 10 * time.Second},
	} {
		if got := parseLimits(config); got != want {
			t.Errorf("%q gave %v, want %v", config, got, want)
		}
	}
}

// fake puts a script in the place of a command of Slurm.
func fake(t *testing.T, name, script string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	const policy = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
	fake(t, "sbatch", `echo "sbatch: error: $MESSAGE" >&2; exit 1`)
	for want, messages := range map[error][]string{
		ErrQueueFull: {
			"QOSMaxSubmitJobPerUserLimit", "AssocMaxSubmitJobLimit", "AssocGrpSubmitJobsLimit\n" + policy,
			"QOSGrpSubmitJobsLimit", "MaxSubmitJobsPerAccount", policy,
		},
		ErrBusy: {
			"Socket timed out on send/recv operation", "Unable to contact slurm controller (connect failure)",
			"Zero Bytes were transmitted or received", "Slurm backup controller in standby mode", "Message receive failure",
			"Resource temporarily unavailable", "Unable to create job record, try again", "Unexpected message received",
		},
		nil: {"Invalid account", "QOSMaxWallDurationPerJobLimit\n" + policy, "Requested time limit is invalid (missing or exceeds some limit)"},
	} {
		for _, message := range messages {
			t.Setenv("MESSAGE", message)
			err := Submit(t.Context(), Array{Tasks: 1})
			for _, kind := range []error{ErrQueueFull, ErrBusy} {
				if errors.Is(err, kind) != errors.Is(want, kind) || !strings.Contains(err.Error(), message[:15]) {
					t.Errorf("%s gave %v", message, err)
				}
			}
		}
	}
}

func TestAnotherClusterIsRefused(t *testing.T) {
	// Every other call finds the controller busy.
	fake(t, "scontrol", `mkdir "$0.called" && { echo Socket timed out >&2; exit 1; }; rmdir "$0.called"; echo "ClusterName  = here"`)
	for name, refused := range map[string]bool{"": false, "here": false, "there": true, "here,there": true} {
		t.Setenv("SBATCH_CLUSTERS", name)
		if _, err := ReadLimits(t.Context()); (err != nil) != refused || refused && !strings.Contains(err.Error(), "SBATCH_CLUSTERS") {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func TestObstacles(t *testing.T) {
	for line, want := range map[string]string{
		"PENDING|Priority": "", "FAILED|NonZeroExitCode": "",
		"PENDING|PartitionTimeLimit":                    "cannot start the tasks as they were submitted (PartitionTimeLimit)",
		"PENDING|QOSMaxWallDurationPerJobLimit":         "cannot start",
		"PENDING|DependencyNeverSatisfied":              "cannot start",
		"PENDING|QOSMaxJobsPerUserLimit":                "holds tasks back (QOSMaxJobsPerUserLimit)",
		"PENDING|ReqNodeNotAvail, UnavailableNodes:n12": "holds tasks back (ReqNodeNotAvail, UnavailableNodes:n12)",
	} {
		got := parseQueue("a|0|" + line + "\na|1|" + line).Obstacles()
		if len(got) != min(1, len(want)) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s gave %q", line, got)
		}
	}
}

func TestQuotedTextStaysText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("'\"$`\\ \n*;#!(){}é"))).Draw(r, "text")
		if got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+Quote(text)).Output(); err != nil || string(got) != text {
			r.Errorf("got %q, %v", got, err)
		}
	})
}

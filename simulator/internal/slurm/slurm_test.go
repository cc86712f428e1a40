package slurm

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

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
		"": {1001, 10_000},
		"MaxArraySize            = 500\nMaxJobCount = 70\n":                          {500, 70},
		"MaxArraySize = 5000\nSchedulerParameters = bf_continue,max_array_tasks=9\n": {9, 10_000},
	} {
		if got := parseLimits(config); got != want {
			t.Errorf("%q gave %v, want %v", config, got, want)
		}
	}
}

// Limits on submission need accounting, so a script answers as such a site does.
func TestASitesLimitIsToldFromOtherRefusals(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for message, full := range map[string]bool{"QOSMaxSubmitJobPerUserLimit": true, "AssocMaxSubmitJobLimit": true, "Invalid account": false} {
		if err := os.WriteFile(filepath.Join(dir, "sbatch"), []byte("#!/bin/sh\necho sbatch: error: "+message+" >&2; exit 1"), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := Submit(t.Context(), Array{Tasks: 1}); errors.Is(err, ErrQueueFull) != full || !strings.Contains(err.Error(), message) {
			t.Errorf("%s gave %v", message, err)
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

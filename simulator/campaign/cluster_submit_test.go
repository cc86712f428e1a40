package campaign

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emucal/emucal/simulator"
)

// fakeSbatch defines `accept`, which makes an array's runs and then lists its
// tasks in the queue, and `refuse`. $call counts the calls.
const fakeSbatch = `bin=$(dirname "$0")
echo >>"$bin/calls"; call=$(($(wc -l <"$bin/calls")))
for word; do case $word in --job-name=*) name=${word#*=} ;; --array=*) last=${word##*-} ;; esac; done
accept() {
	echo >>"$bin/accepted"
	for i in $(seq 0 $last); do SLURM_ARRAY_TASK_ID=$i bash "$word"; done >/dev/null 2>&1
	for i in $(seq 0 $last); do echo "$name|$i|COMPLETED|None"; done >>"$bin/${1:-queue}"
}
refuse() { echo "sbatch: error: $*" >&2; exit 1; }
`

// onFakeSlurm returns a campaign on scripts, and a count of the jobs that they took.
// What is accepted as "late" shows in the queue only from the second look on.
func onFakeSlurm(t *testing.T, messageTimeout, sbatch string) (f *fixture, accepted func() int) {
	t.Helper()
	bin := t.TempDir()
	f = onSlurm(t, simulator.Slurm{}, "")
	for name, script := range map[string]string{
		"sbatch":   fakeSbatch + sbatch,
		"squeue":   `cd "$(dirname "$0")"; touch queue late; cat queue; cat late >>queue; rm late`,
		"scontrol": "echo MessageTimeout = " + messageTimeout + " sec",
	} {
		f.must(os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755))
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return f, func() int {
		text, _ := os.ReadFile(filepath.Join(bin, "accepted"))
		return strings.Count(string(text), "\n")
	}
}

func TestSubmissionOutlastsABusyOrFullCluster(t *testing.T) {
	for name, c := range map[string]struct {
		messageTimeout, sbatch string
		jobs                   int
	}{
		"lost request":      {"0", `[ $call -gt 2 ] || refuse Socket timed out on send/recv operation; accept`, 1},
		"lost answer":       {"600", `accept; refuse Socket timed out on send/recv operation`, 1},
		"job appears late":  {"600", `accept late; refuse Zero Bytes were transmitted or received`, 1},
		"job was forgotten": {"0", `accept nowhere; refuse Socket timed out on send/recv operation`, 1},
		"group's limit":     {"0", `[ $last -lt 2 ] || refuse AssocGrpSubmitJobsLimit; accept`, 2},
		"filled by others":  {"0", `[ $call -gt 4 ] || refuse QOSGrpSubmitJobsLimit; accept`, 4},
	} {
		t.Run(name, func(t *testing.T) {
			f, accepted := onFakeSlurm(t, c.messageTimeout, c.sbatch)
			f.run(4)
			if f.wantCalls(4); accepted() != c.jobs {
				t.Errorf("%d jobs were taken, want %d", accepted(), c.jobs)
			}
		})
	}
}

func TestAClusterThatTakesNothingIsGivenUp(t *testing.T) {
	f, _ := onFakeSlurm(t, "0", "refuse AssocMaxSubmitJobLimit")
	_, err := f.try(t.Context(), 4)
	wantText(t, err, "no job was taken", "AssocMaxSubmitJobLimit")
}

func TestAJobThatCannotStartIsExplained(t *testing.T) {
	f, _ := onFakeSlurm(t, "0", `echo "$name|0-$last|PENDING|PartitionTimeLimit" >"$bin/queue"`)
	interrupt, _ := f.background(2)
	eventually(t, "the reason is logged", func() bool { return f.logs.FilterMessageSnippet("(PartitionTimeLimit)").Len() == 1 })
	_ = interrupt()
	wantText(t, f.status().Note, "cannot start", "PartitionTimeLimit")
}

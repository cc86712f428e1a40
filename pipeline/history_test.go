package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// edits says which of some edits are in force in a small study.
type edits struct{ module, values, observable, wave, order, prior, derived, validation, title bool }

func (e *edits) each() []*bool {
	return []*bool{&e.module, &e.values, &e.observable, &e.wave, &e.order, &e.prior, &e.derived, &e.validation, &e.title}
}

// files returns the study. Its simulator reads a module that no setting names,
// often leaves out the observable w, and logs each call beside the study's folder.
func (e edits) files() map[string]string {
	pick := func(edited bool, before, after string) string {
		return map[bool]string{false: before, true: after}[edited]
	}
	parameters := []string{"{name: b, range: [0, 1]" + pick(e.prior, "", ", prior: {normal: {mean: 0.5, sd: 0.3}}") + "}", "{name: a, range: [0, 1]}"}
	if e.order {
		slices.Reverse(parameters)
	}
	return map[string]string{
		workflow.FileName: fmt.Sprintf("title: %s\nparameters: [%s]\ndesign: {points: %s, validation: %s}\nderived: {sum: %s}\n",
			pick(e.title, "One", "Two"), strings.Join(parameters, ", "), pick(e.wave, "10", "[10, 3]"), pick(e.validation, "0", "3"), pick(e.derived, "a + b", "a + 2 * b")) +
			`simulator: {command: [sh, "{workflow}/model.sh", "{workflow}", "{a}", "{b}"]}` + "\ndata: {file: data.csv}\nsampler: {ess: 100}\n",
		"model.sh": `. "$1/physics.sh"
echo "$gain $2 $3 $EMUCAL_SEED" >> "$1/../calls"
awk -v g="$gain" -v a="$2" -v b="$3" 'BEGIN { print "y", g * a + b; print "z", a - b; if (a < 0.85) print "w", a * b }' > outputs.txt
`,
		"physics.sh": pick(e.module, "gain=1.00\n", "gain=1.25\n"),
		"data.csv":   "observable,value,sigma\ny," + pick(e.values, "1.0", "0.9") + ",0.1\nz,0.1,0.1\n" + pick(e.observable, "", "w,0.25,0.1\n"),
	}
}

// writeFiles leaves those files alone that would not change.
func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if old, _ := os.ReadFile(path); string(old) != text {
			check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runFolder(ctx context.Context, dir string, o pipeline.Options) (*pipeline.Results, error) {
	w, err := workflow.Load(dir)
	if err != nil {
		return nil, err
	}
	return pipeline.Run(ctx, w, o)
}

// artifacts returns the files of a results folder, but for those that tell of its history.
func artifacts(t *testing.T, dir string) map[string][]byte {
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string][]byte{}
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains([]string{"runs", ".lock", "log.jsonl", "manifest.json"}, name) {
			files[name], _ = os.ReadFile(filepath.Join(dir, name))
		}
	}
	return files
}

// history is a study that is edited and run at random.
type history struct {
	*testing.T
	random        *rand.Rand
	dir, out      string
	now           edits
	undo          []edits
	interruptions int
	fresh         map[edits]map[string][]byte
}

// expected returns the results of the study as it now is, in a folder without a history.
func (h *history) expected() map[string][]byte {
	if h.fresh[h.now] == nil {
		dir := filepath.Join(h.TempDir(), "study")
		writeFiles(h.T, dir, h.now.files())
		f, err := runFolder(h.Context(), dir, pipeline.Options{})
		check(h.T, err)
		h.fresh[h.now] = artifacts(h.T, f.Dir())
	}
	return h.fresh[h.now]
}

func (h *history) act() {
	switch action := h.random.IntN(10); {
	case action < 3:
		h.undo = append(h.undo, h.now)
		edit := h.now.each()[h.random.IntN(len(h.now.each()))]
		*edit = !*edit
	case action == 3 && len(h.undo) > 0:
		h.now, h.undo = h.undo[len(h.undo)-1], h.undo[:len(h.undo)-1]
	case action < 5:
		writeFiles(h.T, h.dir, map[string]string{"notes.txt": fmt.Sprint(h.random.Int()), "plots/fit.png": fmt.Sprint(h.random.Int())})
	case action == 5:
		h.run(results.Stages[h.random.IntN(len(results.Stages))], 0)
	case action < 8:
		h.run("", 1+h.random.Int64N(25))
	default:
		h.run("", 0)
	}
	h.Logf("%+v", h.now)
	writeFiles(h.T, h.dir, h.now.files())
}

// run runs the study until a stage, and interrupts it after so many signs of progress unless that is 0.
func (h *history) run(until string, patience int64) {
	ctx, cancel := context.WithCancel(h.Context())
	defer cancel()
	var events atomic.Int64
	_, err := runFolder(ctx, h.dir, pipeline.Options{Until: until, Jobs: 1, Progress: func(pipeline.Progress) {
		if events.Add(1) == patience {
			cancel()
		}
	}})
	h.Logf("run until %q, patience %d: %v", until, patience, err)
	if ctx.Err() != nil {
		h.interruptions++
	} else {
		check(h.T, err)
	}
	got := artifacts(h.T, h.out)
	if page := got["report.html"]; page != nil && !bytes.Equal(page, h.expected()["report.html"]) {
		h.Fatal("a stale report is left")
	}
	if err != nil || until != "" {
		return
	}
	for name, want := range h.expected() {
		if !bytes.Equal(got[name], want) || len(got) != len(h.expected()) {
			h.Fatalf("%s differs from a fresh folder's; %d files for %d", name, len(got), len(h.expected()))
		}
	}
}

// checkShown fails if a posterior that is not a fresh folder's passes for current, or if the right one is called out of date.
func (h *history) checkShown() {
	f, err := pipeline.Open(h.dir)
	check(h.T, err)
	summary, err := f.Summary()
	check(h.T, err)
	if summary.Sampler == nil {
		if summary.Verdict == calibrate.Pass {
			h.Fatal("unfinished results pass")
		}
		return
	}
	got, right := artifacts(h.T, h.out), true
	for _, name := range []string{"posterior.arrow", "derived.arrow", "validation.arrow"} {
		right = right && bytes.Equal(got[name], h.expected()[name])
	}
	if stale := summary.Findings; right != (len(stale) == 0 || stale[0].Code != "out-of-date") {
		h.Fatalf("the results are right: %v, and out of date: %q", right, f.OutOfDate)
	}
}

// Any history of edits, undos and interruptions ends as a fresh folder does,
// shows nothing stale on the way, and repeats only runs that were cut short.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "study")
			h := &history{T: t, random: rand.New(rand.NewPCG(seed, 0)), dir: dir, out: filepath.Join(dir, "results"), fresh: map[edits]map[string][]byte{}}
			writeFiles(t, dir, h.now.files())
			h.run("", 0)
			for range 25 {
				h.act()
				h.checkShown()
			}
			h.run("", 0)
			log, err := os.ReadFile(filepath.Join(dir, "..", "calls"))
			check(t, err)
			calls := slices.Sorted(strings.Lines(string(log)))
			if repeated := len(calls) - len(slices.Compact(calls)); repeated > h.interruptions {
				t.Errorf("%d runs were repeated, with %d interruptions", repeated, h.interruptions)
			}
		})
	}
}

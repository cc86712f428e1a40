package analysis_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/workflow"
)

const study = "parameters: [{name: x, range: [0, 2]}]\nsimulator: {formula: {y: x}}\nemulator: none\ndata: {file: data.csv}\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, dir, name, text string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func calibrated(t *testing.T) (dir string) {
	dir = t.TempDir()
	write(t, dir, workflow.FileName, study)
	write(t, dir, "data.csv", "observable,value,sigma\ny,1,0.1\n")
	must(pipeline.Run(t.Context(), must(workflow.Load(dir)), pipeline.Options{Until: "calibrate"}))
	return dir
}

func TestAnEditedSimulatorIsNotCalled(t *testing.T) {
	dir := calibrated(t)
	write(t, dir, workflow.FileName, strings.Replace(study, "y: x", "y: 2 * x", 1))
	_, err := analysis.Constraints(t.Context(), must(pipeline.Open(dir)), pipeline.Options{})
	if err == nil || !strings.Contains(err.Error(), "the simulator changed") {
		t.Errorf("the error is %v", err)
	}
}

// Each attempt is cut short after a few new trials, so the test ends only if every one is kept.
func TestAnInterruptedClosureTestGoesOn(t *testing.T) {
	const trials = 12
	want := must(analysis.Closure(t.Context(), must(pipeline.Open(calibrated(t))), trials, false, pipeline.Options{}))
	f := must(pipeline.Open(calibrated(t)))
	for attempt := range trials {
		ctx, cancel := context.WithCancel(t.Context())
		var events atomic.Int64
		got, err := analysis.Closure(ctx, f, trials, false, pipeline.Options{Progress: func(pipeline.Progress) {
			if events.Add(1) == 3 {
				cancel()
			}
		}})
		if cancel(); errors.Is(err, context.Canceled) {
			continue
		}
		if _, left := os.Stat(filepath.Join(f.Dir(), "closure.checkpoint")); attempt == 0 || left == nil || !reflect.DeepEqual(got, want) {
			t.Errorf("attempt %d gives %v and %v, want %v", attempt, got, err, want)
		}
		return
	}
	t.Error("the test never ended")
}

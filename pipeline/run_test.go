package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/workflows"
)

func starter(t *testing.T) *workflow.Workflow {
	t.Helper()
	dir := t.TempDir()
	if _, err := workflows.Write(workflows.Starter, dir); err != nil {
		t.Fatal(err)
	}
	w, err := workflow.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// Each attempt is cancelled a little further on than the one before, so that
// every stage is interrupted, the sampler several times.
func TestInterruptedRunsEndWithTheSameBytes(t *testing.T) {
	w := starter(t)
	unbroken, broken := t.TempDir(), t.TempDir()
	if _, err := pipeline.Run(t.Context(), w, pipeline.Options{Out: unbroken}); err != nil {
		t.Fatal(err)
	}
	checkpoints := 0
	for patience := int64(1); ; patience++ {
		ctx, cancel := context.WithCancel(t.Context())
		var events atomic.Int64
		_, err := pipeline.Run(ctx, w, pipeline.Options{Out: broken, Progress: func(pipeline.Progress) {
			if events.Add(1) >= patience {
				cancel()
			}
		}})
		cancel()
		if err == nil {
			break
		} else if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(broken, "calibrate.checkpoint")); err == nil {
			checkpoints++
		}
	}
	if checkpoints == 0 {
		t.Error("the sampler never left a checkpoint")
	}
	files, _ := filepath.Glob(filepath.Join(unbroken, "*.arrow"))
	for _, file := range append(files, filepath.Join(unbroken, "report.html")) {
		want, _ := os.ReadFile(file)
		if got, err := os.ReadFile(filepath.Join(broken, filepath.Base(file))); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs (%v)", filepath.Base(file), err)
		}
	}
}

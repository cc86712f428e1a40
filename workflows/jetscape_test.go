package workflows_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/workflows"
)

func TestWorkflowAsksForUnknownBins(t *testing.T) {
	dir := t.TempDir()
	_, err := workflows.FromFolder(testenv.Shared(t, "faults/files/jetscape-v2"), dir)
	check(t, err)
	path := filepath.Join(dir, "emucal.yaml")
	written, err := os.ReadFile(path)
	check(t, err)
	importRuns := func(text string) error {
		w, err := workflow.Parse([]byte(text), path, "")
		check(t, err)
		_, err = pipeline.Run(t.Context(), w, pipeline.Options{Until: "simulate"})
		return err
	}
	if err := importRuns(string(written)); err == nil || !strings.Contains(err.Error(), "runs.pairs") {
		t.Errorf("got %v, want a question about the bins", err)
	}
	check(t, importRuns(strings.NewReplacer("x: []", "x: [5, 50]", "\ndata:\n", "\ndata:\n  select: {x: [5, 50]}\n").Replace(string(written))))
}

package pipeline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emucal/emucal/pipeline/workflow"
)

func TestAnalysesRefuseAnEditedSimulator(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"emucal.yaml": "parameters: [{name: x, range: [0, 2]}]\nsimulator: {formula: {y: x}}\nemulator: none\ndata: {file: data.csv}\n",
		"data.csv":    "observable,value,sigma\ny,1,0.1\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	w, err := workflow.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), w, Options{Until: "calibrate"})
	if err != nil {
		t.Fatal(err)
	}
	// This stands for an edit to a script that the workflow names.
	r.folder.Manifest.Steps["calibrate"].Inputs["the simulator"] = "an earlier one"
	if _, err := r.Constraints(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "the simulator has changed") {
		t.Errorf("the error is %v", err)
	}
}

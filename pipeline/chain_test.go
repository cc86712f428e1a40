package pipeline_test

import (
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

func TestTheLibraryAndThePipelineChainAlike(t *testing.T) {
	first, firstFiles := awkwardStudy(t, 1, false)
	second, secondFiles := awkwardStudy(t, 2, false)
	data, err := calibrate.NewData(calibrate.Measurements{Observables: []string{"width"}, Values: []float64{1.41}, Sigma: []float64{0.04}}, calibrate.ErrorModel{})
	check(t, err)
	second.Systems[0].Data, secondFiles["data.csv"] = data, "observable,value,sigma\nwidth,1.41,0.04\n"
	second.Earlier, err = calibrate.Run(t.Context(), first)
	check(t, err)
	direct, err := calibrate.Run(t.Context(), second)
	check(t, err)

	firstDir, secondDir := t.TempDir(), t.TempDir()
	secondFiles[workflow.FileName] += "prior: {from: '" + filepath.Join(firstDir, "results") + "'}\n"
	writeFiles(t, firstDir, firstFiles)
	writeFiles(t, secondDir, secondFiles)
	for _, dir := range []string{firstDir, secondDir} {
		_, err = runFolder(t.Context(), dir, pipeline.Options{Until: "calibrate"})
		check(t, err)
	}
	f, err := pipeline.Open(secondDir)
	check(t, err)
	draws, err := f.Draws()
	check(t, err)
	if !mat.Equal(draws.Draws, direct.Draws.Draws) || draws.Evidence.Value != direct.Draws.Evidence.Value {
		t.Errorf("the draws or the evidences differ: %v and %v", draws.Evidence, direct.Draws.Evidence)
	}
}

package pipeline_test

import (
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/pipeline/workflow"
)

func TestTheLibraryAndThePipelineAgreeOnRelatedRuns(t *testing.T) {
	study, files := awkwardStudy(t, 1, false)
	system := &study.Systems[0]
	coarse := system.Runs
	system.Runs = awkwardRuns(coarse.Space, 8, 2)
	system.Runs.Y.Set(7, 3, 1+system.Runs.X.At(7, 0)*system.Runs.X.At(7, 1)) // no outlier among so few
	system.Runs.Y.Scale(1.05, system.Runs.Y)
	system.Related = []emulator.Relative{{Name: "related1", Runs: coarse}}
	files["coarse_design.csv"], files["coarse_outputs.csv"] = files["design.csv"], files["outputs.csv"]
	files["design.csv"], files["outputs.csv"] = csvOf("a,b", system.Runs.X), csvOf("yield,rate,width,mass", system.Runs.Y)
	files[workflow.FileName] += "related: [{runs: {design: coarse_design.csv, outputs: coarse_outputs.csv}}]\n"

	direct, f := byBothRoutes(t, study, files)
	summary, err := f.Summary()
	check(t, err)
	draws, err := f.Draws()
	check(t, err)
	if help := summary.Emulator.Related; !help[0].Used || !reflect.DeepEqual(help, direct.Scores[0].Related) {
		t.Errorf("the pipeline finds %v, and the library %v", help, direct.Scores[0].Related)
	}
	if !mat.Equal(draws.Draws, direct.Draws.Draws) || summary.Emulator.NRMSE != direct.Scores[0].NRMSE {
		t.Error("the draws or the scores differ")
	}
}

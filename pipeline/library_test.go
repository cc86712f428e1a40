package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// awkwardRuns returns runs that call on the emulator's rules: outputs over
// several decades, scatter, an outlier, and a corner in which runs fail.
func awkwardRuns(space design.Space, n int, seed uint64) emulator.Runs {
	random := rand.New(rand.NewPCG(seed, 0))
	runs := emulator.Runs{Space: space, Observables: []string{"yield", "rate", "width", "mass"}, Y: mat.NewDense(n, 4, nil)}
	runs.X = space.FromUnit(design.RandomLatinHypercube(n, 2, random))
	for i := range n {
		a, b := runs.X.At(i, 0), runs.X.At(i, 1)
		runs.Y.SetRow(i, []float64{math.Exp(6*a + b), math.Exp(5*b - 2*a), math.Sin(3*a) + b + 0.02*random.NormFloat64(), 1 + a*b})
		if a+b > 1.45 {
			runs.Y.Set(i, 0, math.NaN())
		} else if i == 7 {
			runs.Y.Set(i, 3, 40)
		}
	}
	return runs
}

func csvOf(header string, m *mat.Dense) string {
	for row := range slices.Chunk(m.RawMatrix().Data, m.RawMatrix().Cols) {
		separator := "\n"
		for _, v := range row {
			header, separator = fmt.Sprint(header, separator, v), ","
		}
	}
	return header + "\n"
}

// awkwardStudy returns one study twice: for the library, and as files. The error
// of `rate` is so large that its data rule out the transform that its runs call for.
func awkwardStudy(t *testing.T, seed uint64, heldOut bool) (calibrate.Study, map[string]string) {
	parameters := []calibrate.Parameter{calibrate.Uniform("a", 0, 1), calibrate.Uniform("b", 0, 1)}
	runs, test := awkwardRuns(calibrate.Space(parameters), 50, seed), awkwardRuns(calibrate.Space(parameters), 6, seed+100)
	data, err := calibrate.NewData(calibrate.Measurements{
		Observables: runs.Observables, Values: []float64{18, 5, 1.43, 1.2}, Sigma: []float64{1, 6, 0.05, 0.05},
	}, calibrate.ErrorModel{})
	check(t, err)
	study := calibrate.Study{Parameters: parameters, Systems: []calibrate.System{{Runs: runs, Data: data}}, Sampler: sampler.Options{ESS: 200}, Seed: seed}
	files := map[string]string{
		workflow.FileName: fmt.Sprintf("seed: %d\nparameters: [{name: a, range: [0, 1]}, {name: b, range: [0, 1]}]\n", seed) +
			"runs: {design: design.csv, outputs: outputs.csv}\ndata: {file: data.csv}\nsampler: {ess: 200}\n",
		"design.csv": csvOf("a,b", runs.X), "outputs.csv": csvOf("yield,rate,width,mass", runs.Y),
		"test_design.csv": csvOf("a,b", test.X), "test_outputs.csv": csvOf("yield,rate,width,mass", test.Y),
		"data.csv": "observable,value,sigma\nyield,18,1\nrate,5,6\nwidth,1.43,0.05\nmass,1.2,0.05\n",
	}
	if heldOut {
		study.Systems[0].Validation = &test
		files[workflow.FileName] += "validation: {design: test_design.csv, outputs: test_outputs.csv}\n"
	}
	return study, files
}

// byBothRoutes calibrates a study with the library, and its files with the pipeline.
func byBothRoutes(t *testing.T, study calibrate.Study, files map[string]string) (*calibrate.Result, *pipeline.Results) {
	t.Helper()
	direct, err := calibrate.Run(t.Context(), study)
	check(t, err)
	dir := t.TempDir()
	writeFiles(t, dir, files)
	_, err = runFolder(t.Context(), dir, pipeline.Options{Until: "calibrate"})
	check(t, err)
	f, err := pipeline.Open(dir)
	check(t, err)
	return direct, f
}

func TestTheLibraryAndThePipelineAgreeToTheBit(t *testing.T) {
	for seed := range uint64(2) {
		study, files := awkwardStudy(t, seed+1, seed == 1)
		direct, f := byBothRoutes(t, study, files)
		summary, err := f.Summary()
		check(t, err)
		draws, err := f.Draws()
		check(t, err)
		if !mat.Equal(draws.Draws, direct.Draws.Draws) || summary.Emulator.NRMSE != direct.Scores[0].NRMSE {
			t.Errorf("seed %d: the draws or the scores differ", study.Seed)
		}
		failedRuns := slices.ContainsFunc(direct.Findings, func(f calibrate.Finding) bool { return f.Code == "failed-runs" })
		if !failedRuns || summary.Verdict != direct.Verdict || !reflect.DeepEqual(summary.Findings, direct.Findings) {
			t.Errorf("seed %d: the pipeline finds %v, and the library %v", study.Seed, summary.Findings, direct.Findings)
		}
	}
}

func TestTheyAgreeOnQuantitiesOfUnmeasuredOutputs(t *testing.T) {
	study, files := awkwardStudy(t, 1, false)
	data, err := calibrate.NewData(calibrate.Measurements{Observables: []string{"yield", "width"}, Values: []float64{18, 1.43}, Sigma: []float64{1, 0.05}}, calibrate.ErrorModel{})
	check(t, err)
	study.Systems[0].Data, study.Derived = data, map[string]calibrate.Derived{"ratio": {Formula: "rate / yield"}}
	files["data.csv"] = "observable,value,sigma\nyield,18,1\nwidth,1.43,0.05\n"
	files[workflow.FileName] += "derived: {ratio: rate / yield}\n"
	direct, f := byBothRoutes(t, study, files)
	summary, err := f.Summary()
	check(t, err)
	if got, want := summary.Derived[0], direct.Quantities[0]; got.Mean != want.Mean || got.SD != want.SD || !(got.SD > 0) {
		t.Errorf("the pipeline finds %v ± %v, and the library %v ± %v", got.Mean, got.SD, want.Mean, want.SD)
	}
}

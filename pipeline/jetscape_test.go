package pipeline_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// calibrated runs a workflow, in which DATA stands for the folder of published runs.
func calibrated(t *testing.T, text string) *pipeline.Summary {
	t.Helper()
	text = strings.ReplaceAll(text, "DATA", testenv.Shared(t, "data"))
	w, err := workflow.Parse([]byte(text), filepath.Join(t.TempDir(), workflow.FileName), "")
	if err != nil {
		t.Fatal(err)
	}
	results, err := pipeline.Run(t.Context(), w, pipeline.Options{Until: "calibrate"})
	if err != nil {
		t.Fatal(err)
	}
	summary, err := results.Summary()
	if err != nil {
		t.Fatal(err)
	}
	if !summary.Sampler.Converged {
		t.Fatal(summary.Sampler.Stop)
	}
	return summary
}

func expectNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.4g, want %.4g ± %.2g", what, got, want, tolerance)
	}
}

func byName(quantities []calibrate.Summary) map[string]calibrate.Summary {
	named := map[string]calibrate.Summary{}
	for _, q := range quantities {
		named[q.Name] = q
	}
	return named
}

// The reference is a long exact chain on the same model, fitted with LAPACK.
func TestSoftSectorMatchesTheReference(t *testing.T) {
	summary := calibrated(t, `
parameters: DATA/jetscape-sims/ranges.csv
runs: {design: DATA/jetscape-sims/design.csv, outputs: DATA/jetscape-sims/outputs.csv}
validation: {design: DATA/jetscape-sims/validation_design.csv, outputs: DATA/jetscape-sims/validation_outputs.csv}
data: {file: DATA/jetscape-sims/data.csv}
emulator: {preset: textbook, components: 10}
sampler: {ess: 2000}
`)
	expectNear(t, "NRMSE", summary.Emulator.NRMSE, 0.359, 0.005)
	expectNear(t, "coverage", summary.Emulator.Coverage90, 0.853, 0.01)
	expectNear(t, "the number of failed runs", float64(len(summary.Emulator.FailedRuns)), 7, 0)

	file, err := os.Open(testenv.Shared(t, "peers/jetscape-sims-posterior.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) != 1+len(summary.Parameters) {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		want := map[string]float64{}
		for j, heading := range rows[0] {
			want[heading], _ = strconv.ParseFloat(row[j], 64)
		}
		got := byName(summary.Parameters)[row[0]]
		expectNear(t, "the median of "+row[0], got.Median, want["median"], 0.15*want["sd"])
		expectNear(t, "the sd of "+row[0], got.SD, want["sd"], 0.1*want["sd"])
	}
}

// q̂/T³ at E = 100 GeV and T = 0.3 GeV, as in Phys. Rev. C 104, 024905.
const jetTransport = `
derived:
  qhat: 42 * (4/3) * 1.2020569 / pi * (4*pi/9)**2 * (A * (log(500) - log(B)) / log(500)**2 + C * (log(100/0.3) - log(D)) / log(750)**2)
parameters: DATA/jetscape-qhat-lbt/ranges.csv
sampler: {ess: 4000}
`

const jetTransportTables = `
runs: {design: DATA/jetscape-qhat-lbt/design.csv, outputs: DATA/jetscape-qhat-lbt/outputs.csv}
data: {file: DATA/jetscape-qhat-lbt/data.csv, covariance: DATA/jetscape-qhat-lbt/covariance.csv}
`

const jetTransportNative = `
runs: {design: DATA/jetscape-qhat-lbt/native/Design.dat, outputs: DATA/jetscape-qhat-lbt/native/Prediction*}
data:
  file: DATA/jetscape-qhat-lbt/native/Data*
  systematics:
    other: {length: 0.2}
    TAA: {correlation: full, across: none}
    lumi: {correlation: full, across: ["*AuAu200*", "*PbPb2760*", "*PbPb5020*"]}
`

// The reference is importance sampling of the textbook model. The posterior has
// long thin arms, which set the sds.
func TestJetTransportTextbook(t *testing.T) {
	for name, files := range map[string]string{"tables": jetTransportTables, "native": jetTransportNative} {
		t.Run(name, func(t *testing.T) {
			summary := calibrated(t, jetTransport+files+"emulator: {preset: textbook, components: 5}")
			parameters, qhat := byName(summary.Parameters), summary.Derived[0]
			expectNear(t, "sd(A)", parameters["A"].SD, 0.161, 0.016)
			expectNear(t, "sd(C)", parameters["C"].SD, 0.185, 0.018)
			expectNear(t, "the median of q̂/T³", qhat.Median, 2.28, 0.05)
			expectNear(t, "its 5% quantile", qhat.Q05, 1.78, 0.06)
			expectNear(t, "its 95% quantile", qhat.Q95, 3.18, 0.15)
		})
	}
}

// The published maximum of the joint posterior (Phys. Rev. C 103, 054904) is not
// a median, and comes from another emulator, so it need only lie well inside.
func TestJointFitHoldsThePublishedMaximum(t *testing.T) {
	published := map[string]float64{
		"norm": 14.2, "norm_auau": 5.73, "trento_p": 0.06, "sigma_k": 1.05, "nucleon_width": 1.12, "tau_R": 1.46,
		"eta_over_s_at_kink": 0.096, "zeta_over_s_max": 0.13, "Tswitch": 0.136,
	}
	ranges, err := table.ReadRanges(testenv.Shared(t, "data/jetscape-sims/ranges.csv"))
	if err != nil {
		t.Fatal(err)
	}
	text := "parameters:\n  - {name: norm_auau, range: [4, 9]}\n"
	for _, r := range ranges {
		text += fmt.Sprintf("  - {name: %s, range: [%v, %v]}\n", r.Name, r.Low, r.High)
	}
	summary := calibrated(t, text+`
emulator: {preset: textbook, components: 10}
sampler: {ess: 400}
systems:
  pbpb:
    runs: {design: DATA/jetscape-sims/design.csv, outputs: DATA/jetscape-sims/outputs.csv}
    data: {file: DATA/jetscape-sims/data.csv}
    without: [norm_auau]
  auau:
    runs: {design: DATA/jetscape-sims-auau200/design.csv, outputs: DATA/jetscape-sims-auau200/outputs.csv}
    data: {file: DATA/jetscape-sims-auau200/data.csv}
    rename: {norm: norm_auau}
    without: [norm]
    emulator: {preset: textbook, components: 6}
`)
	parameters := byName(summary.Parameters)
	for name, value := range published {
		expectNear(t, name, parameters[name].Median, value, 2*parameters[name].SD)
	}
	expectNear(t, "the ratio of the norms", parameters["norm"].Median/parameters["norm_auau"].Median, 14.2/5.73, 0.2)
}

package pipeline_test

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"

	"github.com/emucal/emucal/internal/simd"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

var update = flag.Bool("update", false, "record the fingerprints of the steps whose version or inputs have changed")

const fingerprintsFile = "testdata/fingerprints.json"

// fingerprinted returns studies that between them take every step, and most of the emulator's and the error model's branches.
func fingerprinted(t *testing.T) map[string]map[string]string {
	const (
		parameters = "parameters: [{name: b, range: [0.1, 2], scale: log}, {name: a, range: [0, 1], prior: {beta: {a: 2, b: 2}}}]\n"
		formulas   = "simulator: {formula: {y1: exp(3 * a) * b, y2: exp(2 * a) * b, y3: sin(3 * a) + b, y4: a - b}}\n"
		data       = "observable,group,x,value,stat,sys_lumi\ny1,f,1,2.2,0.1,5%\ny2,f,2,1.4,0.1,5%\ny3,g,1,1.5,0.05,0.02\ny4,g,2,0,0.05,0.02\n"
	)
	study := func(sections string) map[string]string {
		return map[string]string{workflow.FileName: parameters + formulas + sections, "data.csv": data}
	}
	_, tables := awkwardStudy(t, 1, true)
	return map[string]map[string]string{
		"tables": tables,
		"simulator": study("design: {points: [20, 5], validation: 5}\nsampler: {ess: 100, method: ensemble}\nemulator: {preset: textbook, components: 3}\n" +
			"data: {file: data.csv, systematics: {lumi: {correlation: full, across: all}}}\nderived: {ratio: a / b, line: {formula: a + b * x, over: {name: x, range: [0, 1], points: 3}}}\n"),
		"waves":  study("design: {points: 12, adaptive: [4]}\nsampler: {ess: 100}\nconstraints: [a < 4 * b]\ndata: {file: data.csv, systematics: {lumi: {length: 0.5}}}\n"),
		"direct": study("emulator: none\nsampler: {ess: 100, method: nuts}\ndata: {file: data.csv, systematics: {lumi: none}, discrepancy: {gp: {}}}\n"),
	}
}

// A step that gives other bytes from the same inputs must have a new version, or
// users keep its old results. The bytes are those of the plain Go kernels on amd64.
func TestStepsKeepTheirFingerprints(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("other architectures round differently")
	}
	if simd.Level() != "go" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-update="+flag.Lookup("update").Value.String())
		cmd.Env = append(os.Environ(), "GODEBUG=cpu.avx2=off")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	type fingerprint struct{ Inputs, Outputs string }
	recorded, found := map[string]fingerprint{}, map[string]fingerprint{}
	text, err := os.ReadFile(fingerprintsFile)
	check(t, err)
	check(t, json.Unmarshal(text, &recorded))
	for name, files := range fingerprinted(t) {
		dir := t.TempDir()
		writeFiles(t, dir, files)
		f, err := runFolder(t.Context(), dir, pipeline.Options{Until: "calibrate"}) // the report is keyed by emucal's own version
		check(t, err)
		folder, err := store.Open(f.Dir())
		check(t, err)
		for step, entry := range folder.Manifest.Steps {
			outputs, _ := json.Marshal(entry.Artifacts)
			found[name+": "+step] = fingerprint{entry.Key[:12], store.Hash(outputs)[:12]}
		}
	}
	for _, step := range slices.Sorted(maps.Keys(found)) {
		if now, before := found[step], recorded[step]; now.Inputs == before.Inputs && now.Outputs != before.Outputs {
			t.Errorf("%s gives other results from the same inputs: raise the step's Version", step)
		}
	}
	switch {
	case t.Failed() || maps.Equal(found, recorded):
	case *update:
		text, _ := json.MarshalIndent(found, "", "\t")
		check(t, os.WriteFile(fingerprintsFile, append(text, '\n'), 0o666))
	default:
		t.Error("versions or inputs have changed: run `go test ./pipeline -run Fingerprints -update`")
	}
}

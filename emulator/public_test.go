package emulator

import (
	"path/filepath"
	"testing"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/testenv"
)

// publicRuns reads the runs of a public set whose files begin with prefix, with the given observables or all.
func publicRuns(t *testing.T, name, prefix string, observables ...string) Runs {
	dir := testenv.Shared(t, "data/"+name)
	ranges, err := table.ReadRanges(filepath.Join(dir, "ranges.csv"))
	if err != nil {
		t.Fatal(err)
	}
	var space design.Space
	for _, r := range ranges {
		space = append(space, design.Range{Name: r.Name, Low: r.Low, High: r.High, Log: r.Log})
	}
	path := func(file string) string { return filepath.Join(dir, prefix+file) }
	files := table.RunFiles{Design: path("design.csv"), Outputs: []string{path("outputs.csv")}}
	files.Errors, _ = filepath.Glob(path("output_errors.csv"))
	runs, err := table.ReadRuns(files, space.Names(), observables)
	if err != nil {
		t.Fatal(err)
	}
	return Runs{Space: space, Observables: runs.Observables, X: runs.Design.Values, Y: runs.Outputs, Errors: runs.Errors}
}

// publicSet reads the training and validation runs of a public JETSCAPE set.
func publicSet(t *testing.T, name string) (training, test Runs, transformable []bool) {
	data, err := table.ReadMeasurements(filepath.Join(testenv.Shared(t, "data/"+name), "data.csv"))
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range data.Values {
		transformable = append(transformable, Transformable(value, data.Total(i)))
	}
	return publicRuns(t, name, "", data.Observables...), publicRuns(t, name, "validation_", data.Observables...), transformable
}

// The references are those of bench/peer.py, from SciPy's L-BFGS-B.
func TestTextbookMatchesThePythonPeer(t *testing.T) {
	training, test, _ := publicSet(t, "jetscape-sims")
	m := fit(t, training, Options{Preset: "textbook"})
	for c, peer := range []float64{-165.962, 40.948, -235.588, -163.941, -130.735, -193.002, -425.967, -413.716, -410.632, -569.973} {
		within(t, "log marginal likelihood", m.Info().Processes[c].Objective, peer-0.001, peer+0.01)
	}
	v := m.HeldOut(test)
	within(t, "NRMSE", v.NRMSE, 0.3590, 0.3592)
	within(t, "coverage", v.Coverage90, 0.852, 0.854)
}

func TestDefaultsOnPublicRuns(t *testing.T) {
	score := func(name string) Validation {
		training, test, transformable := publicSet(t, name)
		r, err := Reduce(training, Options{}, transformable)
		if err != nil {
			t.Fatal(err)
		}
		m, err := Train(t.Context(), training, r, Options{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		v := m.HeldOut(test)
		t.Logf("%s: NRMSE %.3f, NMedAE %.3f, coverage %.3f", name, v.NRMSE, v.NMedAE, v.Coverage90)
		within(t, name+" coverage", v.Coverage90, 0.88, 0.93)
		return v
	}
	within(t, "NRMSE of the soft sector", score("jetscape-sims").NRMSE, 0, 0.315)
	within(t, "median error of hadron R_AA", score("jetscape-hadron-raa").NMedAE, 0, 0.100)
}

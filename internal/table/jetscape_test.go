package table_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/testenv"
)

func TestNativeTablesEqualTheirCSV(t *testing.T) {
	for _, set := range []string{"jetscape-qhat-lbt", "jetscape-stat-example"} {
		dir := testenv.Shared(t, "data/"+set)
		folder := must(table.ScanFolder(filepath.Join(dir, "native")))
		want := must(table.ReadMeasurements(filepath.Join(dir, "data.csv")))
		rows := make([]int, len(want.Observables))
		for i, name := range want.Observables {
			rows[i] = slices.Index(folder.Measurements.Observables, name)
		}
		got := folder.Measurements.Subset(rows)
		for _, m := range []*table.Measurements{got, want} {
			slices.SortFunc(m.Systematics, func(a, b table.Source) int { return strings.Compare(a.Name, b.Name) })
		}
		same(t, set, describe(got), describe(want))

		native := must(table.ReadRuns(folder.Runs, nil, want.Observables))
		csv := must(table.ReadRuns(table.RunFiles{Design: dir + "/design.csv", Outputs: []string{dir + "/outputs.csv"}}, nil, want.Observables))
		const rounding = 1e-7 // the CSV has eight digits
		if !mat.EqualApprox(native.Design.Values, csv.Design.Values, rounding) || !mat.EqualApprox(native.Outputs, csv.Outputs, rounding) {
			t.Errorf("%s: the runs differ", set)
		}
		for j, r := range must(table.ReadRanges(dir + "/ranges.csv")) {
			p := folder.Parameters[j]
			same(t, set+" "+p.Name, fmt.Sprint(p.Low, p.High), fmt.Sprint(r.Low, r.High))
		}
	}
}

func TestNativeCovarianceBlocks(t *testing.T) {
	folder := must(table.ScanFolder(testenv.Shared(t, "data/jetscape-stat-example/native")))
	m := folder.Measurements
	covariance, _, err := m.ReadCovariance(folder.Covariances)
	if err != nil {
		t.Fatal(err)
	}
	for i := range m.Observables {
		if sd := math.Sqrt(covariance.At(i, i)); math.Abs(sd/m.Total(i)-1) > 0.01 {
			t.Errorf("%s has the error %v in its block and %v in its table", m.Observables[i], sd, m.Total(i))
		}
	}
	if covariance.At(0, 1) != 5.39e-5 || covariance.At(0, len(m.Observables)-1) != 0 {
		t.Errorf("the first row is %v", mat.Row(nil, 0, covariance))
	}
}

func TestFailedRunsOfARealCampaign(t *testing.T) {
	dir := testenv.Shared(t, "data/jetscape-sims")
	runs := must(table.ReadRuns(table.RunFiles{Design: dir + "/design.csv", Outputs: []string{dir + "/outputs.csv"}}, nil, nil))
	failed, _ := floats.Find(nil, math.IsNaN, mat.Col(nil, 0, runs.Outputs), -1)
	same(t, "failed runs", fmt.Sprint(failed), "[324 334 341 377 429 447 483]")
}

const (
	hadrons    = "5020__PbPb__hadron__pt_ch____0-5"
	valuesFile = "Prediction/Prediction__exp__" + hadrons + "__values.dat"
)

var version2 = map[string]string{
	"Design/Design__exp.dat": "# Version 1.0\n# Parameter k A/(A+C)\n# - Parameter k: Log [0.1, 10]\n" +
		"# Design point indices (row index): 0 1 5\n0.2 0.013\n2 0.5\n8 0.98\n",
	"Data/Data__" + hadrons + ".dat":            "# Version 1.1\n# Label xmin xmax y y_err sys_eff note\n1 3 0.5 0.1 0.02 7\n3 9 0.6 0.2 0.03 7\n",
	"Data/Data__200__AuAu__jet__pt____0-10.dat": "# Version 1.1\n# Label xmin xmax y stat\n1 3 0.5 0.1\n",
	valuesFile: "# Version 2.0\n# Data none.dat\n# design_point5 design_point0 design_point9\n0.35 0.30 0.39\n0.45 0.40 0.49\n",
	"Prediction/Prediction__exp__" + hadrons + "__errors.dat": "# Version 2.0\n# design_point0 design_point5\n0.01 0.02\n0.03 0.04\n",
}

// folderOf writes version2 with some files added or replaced.
func folderOf(t *testing.T, changes ...string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range version2 {
		write(t, dir, name, text)
	}
	for pair := range slices.Chunk(changes, 2) {
		write(t, dir, pair[0], pair[1])
	}
	return dir
}

func TestVersion2JoinsOnDesignPoints(t *testing.T) {
	folder := must(table.ScanFolder(folderOf(t)))
	same(t, "data", strings.ReplaceAll(describe(folder.Measurements), hadrons, "h"),
		"[h[1-3] h[3-9]] [h h] y=[0.5 0.6] x=[2 6] stat=[0.1 0.2] [eff=[0.02 0.03]]")
	same(t, "ranges", fmt.Sprint(folder.Parameters), "[{k  0.1 10 true false 3} {A/(A+C)  0.01 0.98 false false 0}]")
	runs := must(table.ReadRuns(folder.Runs, nil, nil))
	same(t, "runs", numbers(runs.Outputs)+numbers(runs.Errors), "[0.3 0.4 NaN NaN 0.35 0.45][0.01 0.03 NaN NaN 0.02 0.04]")
	if len(folder.Unpaired) != 1 {
		t.Errorf("unpaired tables: %v", folder.Unpaired)
	}
}

func TestOneOfSeveralDesigns(t *testing.T) {
	dir := folderOf(t, "Design/Design__other.dat", "# Version 1.0\n# Parameter k\n1\n",
		"Prediction/Prediction__other__"+hadrons+"__values.dat", "# Version 2.0\n# design_point0\n1\n2\n")
	_, err := table.ScanFolder(dir)
	refused(t, err, "2 designs")
	folder := must(table.ScanFolder(filepath.Join(dir, "Design/Design__other.dat")))
	same(t, "outputs", numbers(must(table.ReadRuns(folder.Runs, nil, nil)).Outputs), "[1 2]")
}

func TestBadJetscapeTables(t *testing.T) {
	for _, c := range []struct{ file, text, cause string }{
		{valuesFile, "# Version 3.0\n# design_point0\n1\n2\n", "version"},
		{valuesFile, "# Version 2.0\n# design_point0\n1\n2\n3\n", "3 rows here, but 2 bins"},
		{valuesFile, "# Version 2.0\n# design_point0\n1 2\n3 4\n", "names 1 design points"},
		{valuesFile, "# Version 2.0\n# design_point7\n1\n2\n", "none of these runs"},
		{valuesFile, "# Version 1.0\n# Data x.dat\n1 2\n3 4\n", "2 runs here, but 3"},
		{valuesFile, "# Version 1.0\n# Data x.dat\n1 2 3\n3 4\n", "2 cells"},
		{"Design/Design__exp.dat", "# Version 1.0\n# Parameter k\n# Design point indices (row index): 0\n1\n2\n", "1 design point indices"},
		{"Design/Design__exp.dat", "# Version 1.0\n# Parameter k\n1\n2\n", `run "5" is not in`},
		{"Design/Design__exp.dat", "notes\n", "no JETSCAPE design"},
	} {
		_, err := table.ScanFolder(folderOf(t, c.file, c.text))
		refused(t, err, c.cause)
	}
}

func TestTwoExperimentsWithTheSameHeaders(t *testing.T) {
	const text = "# Version 1.0\n# System PbPb2760\n# Centrality 00to05\n# XY PT RAA\n# Label x y stat,low stat,high lumi,low lumi,high\n9 0.2 0.01 0.02 0.03 0.04\n"
	dir := t.TempDir()
	atlas, cms := write(t, dir, "Data_ATLAS.dat", text), write(t, dir, "Data_CMS.dat", text)
	same(t, "alone", describe(must(table.ReadMeasurements(atlas))), "[RAA_PbPb2760_0to5[9]] [RAA_PbPb2760_0to5] y=[0.2] x=[9] stat=[0.01] [lumi=[0.04]]")
	same(t, "together", fmt.Sprint(must(table.ReadMeasurements(atlas, cms)).Observables), "[ATLAS[9] CMS[9]]")
}

func TestErrorLabelsOfJetscape(t *testing.T) {
	for labels, want := range map[string]string{
		"stat,low stat,high sys,low sys,high lumi,low lumi,high":             "[1] [other=[4] lumi=[6]]",
		"stat_lo stat_hi sys_lo sys_hi lumi_lo lumi_hi":                      "[1] [other=[4] lumi=[6]]",
		"stat.,low stat.,high syst.,low syst.,high TAA,low TAA,high":         "[1] [other=[4] TAA=[6]]",
		"sys,a,low sys,a,high statistical,low statistical,high b,low b,high": "[3] [a=[2] b=[6]]",
		"stat,low stat,high sys,low sys,high sys,low sys,high":               "[1] [1=[4] 2=[6]]",
		"stat+sys,low stat+sys,high norm,low norm,high y_lumi note":          "[1] [norm=[4] y_lumi=[5]]",
		"stat,low stat,high sys,low sys,high total,low total,high":           "[3] [other=[4]]",
	} {
		m := must(checked(file(t, "# Version 1.0\n# Label x y "+labels+"\n1 9 1 2 3 4 5 6\n")))
		same(t, labels, errorsOf(m), want)
	}
}

// realFolder is named as the folders of JETSCAPE's own analyses are: the # Data line
// names no file, and the predictions have fewer bins and more runs than the rest.
func realFolder(t *testing.T, dataName string) string {
	t.Helper()
	dir := t.TempDir()
	const head = "# Version 2.0\n# Data Data_gone.dat\n# design_point0 design_point1 design_point2\n"
	write(t, dir, "Design.dat", "# Version 1.0\n# Parameter k\n1\n2\n")
	write(t, dir, "Prediction_raa_values.dat", head+"1 2 3\n4 5 6\n")
	write(t, dir, "Prediction_raa_errors.dat", head+"0.1 0.2 0.3\n0.4 0.5 0.6\n")
	write(t, dir, dataName, "# Version 1.0\n# Label x y stat\n1 1 1\n2 1 1\n3 1 1\n")
	return dir
}

func TestUnknownPairingIsAskedFor(t *testing.T) {
	for name, noData := range map[string]bool{"Data_raa.dat": false, "Data_ALICE.dat": true} {
		folder := must(table.ScanFolder(realFolder(t, name)))
		same(t, name, fmt.Sprint(folder.Questions), fmt.Sprintf("[{Prediction_raa_values.dat %v 2 2}]", noData))
		files := folder.Runs
		_, err := table.ReadRuns(files, nil, nil)
		refused(t, err, "runs.pairs")

		files.Pairs = []table.Pair{{Prediction: "Prediction_raa_values.dat", Data: name, X: []float64{2, 3}}}
		_, err = table.ReadRuns(files, nil, nil)
		refused(t, err, `run "2" is not in`)

		files.Pairs[0].Runs = 2
		runs := must(table.ReadRuns(files, nil, folder.Measurements.Observables[1:]))
		same(t, name, numbers(runs.Outputs)+numbers(runs.Errors), "[1 4 2 5][0.1 0.4 0.2 0.5]")

		files.Pairs[0].Prediction = "Prediction_other.dat"
		_, err = table.ReadRuns(files, nil, nil)
		refused(t, err, "not among the outputs")
	}
}

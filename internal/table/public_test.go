package table_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/testenv"
)

func published(t *testing.T, name string) string {
	t.Helper()
	return testenv.Shared(t, "faults/files/"+name)
}

// The expected errors are worked out from the numbers printed in each file.
func TestPublishedTables(t *testing.T) {
	for _, c := range []struct {
		file string
		rows []int
		want string
	}{
		{"hep-total-drops-lumi/HEPData-ins2698794-v1-Table_9.yaml", []int{0}, "[0.6129] [lumi=[6.35674] pdf=[0] scale=[0]]"},
		{"hep-unsigned-minus/ppg035fig2a.yaml", []int{0, 1}, "[0.011 0.0063] [other=[0.026 0.013]]"},
		{"hep-stat-label/AuAuPi0IntegratedRAB10.yaml", []int{0}, "[0.164] [B+C=[0.188538]]"},
		{"hep-refused/HEPData-ins1282448-v1-Table_7.yaml", []int{3}, "[0.00074] [rel.lumi.=[0.00036] pol.=[-7.82e-06]]"},
		{"hep-refused/fig3-4.yaml", []int{0}, "[0] [$p_T$-uncorrelated-error=[0.03424] $p_T$-correlated-error=[0.4314]]"},
		{"hep-refused/ppg087tab4.yaml", []int{14}, "[0.13] [norm=[0.14]]"},
		{"hep-refused/ppg041_fig15_p1.csv", []int{0, 4}, "[0.2 0.0017] [other=[0 0.09]]"},
		{"hep-refused/ppg250_fig3formatted.csv", []int{0, 5}, "[0.042 0.02351] [other=[0.01225 0.012645] scale=[0.0035 0.00021]]"},
		{"hep-refused/ins1413748_Table10.csv", []int{0}, "[NaN] []"},
		{"arrow-lz4/pl_lz4.arrow", []int{0, 1, 2}, "[0.1 0.2 0.3] []"},
	} {
		same(t, c.file, errorsOf(must(table.ReadMeasurements(published(t, c.file))).Subset(c.rows)), c.want)
	}
	top := must(table.ReadMeasurements(published(t, "hep-refused/ATLAS_TTBAR_13TEV_LJ_DIF_Table219.csv")))
	same(t, "-+0.182%", fmt.Sprintf("%.3f", 100*top.Stat[0]/top.Values[0]), "0.182")
}

func TestPublishedCorrelationsAreNotCovariances(t *testing.T) {
	for data, matrix := range map[string]string{"ATLAS_WJ_8TEV/data13.yaml": "data14.yaml", "CMS_2JET_8TEV/table_4.yaml": "table_10.yaml"} {
		path := published(t, "hep-correlation-"+data)
		m := must(table.ReadMeasurements(path))
		m = must(m.Select(table.Selection{Groups: m.Groups[:1]}))
		_, _, err := m.ReadCovariance([]string{filepath.Join(filepath.Dir(path), matrix)})
		refused(t, err, "correlation matrix")
	}
}

func TestSortedArrowFrameIsRefused(t *testing.T) {
	dir := published(t, "arrow-index")
	_, err := table.ReadRuns(table.RunFiles{Design: dir + "/design.arrow", Outputs: []string{dir + "/outputs.arrow"}}, nil, nil)
	refused(t, err, "another order")
}

func TestPublishedVersion2Folder(t *testing.T) {
	folder := must(table.ScanFolder(published(t, "jetscape-v2")))
	q, files := folder.Questions[0], folder.Runs
	files.Pairs = []table.Pair{{Prediction: q.Prediction, X: []float64{5, 50}, Runs: q.Runs}}
	runs := must(table.ReadRuns(files, nil, nil))
	same(t, "first run", fmt.Sprintf("%d %.4f ± %.4f", len(runs.Design.Lines), runs.Outputs.At(0, 0), runs.Errors.At(0, 0)), "200 0.2149 ± 0.0303")
	if want := folder.Measurements.Observables[32:]; !slices.Equal(runs.Observables, want) {
		t.Errorf("the bins are %v, want %v", runs.Observables, want)
	}
}

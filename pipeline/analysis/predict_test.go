package analysis_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// The simulator of SEPIA's falling balls has the wrong law of drag, so only the discrepancy can carry the data to other radii.
func TestBandsHoldTheTruthBetweenTheMeasuredRadii(t *testing.T) {
	shared, dir := testenv.Shared(t, "data/ball-drop"), t.TempDir()
	text := fmt.Sprintf(`parameters: [{name: C, range: [0.05, 0.25]}, {name: R, range: [0.05, 0.45], control: true}]
runs: {design: "%[1]s/design.csv", outputs: "%[1]s/outputs.csv"}
data: {file: "%[1]s/data.csv", discrepancy: {gp: {}}}
`, shared)
	if err := os.WriteFile(filepath.Join(dir, workflow.FileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f := expect.Must(pipeline.Run(t.Context(), expect.Must(workflow.Load(dir)), pipeline.Options{Until: "calibrate"}))

	var rows results.Rows
	radii := calibrate.Control{Name: "R"}
	for _, radius := range []float64{0.15, 0.25, 0.3} {
		for _, height := range []float64{5, 10, 15, 20} {
			drag := 0.1 / (4 * math.Pi / 3) / radius
			rows.Values = append(rows.Values, math.Acosh(math.Exp(height*drag))/math.Sqrt(9.8*drag))
			rows.Observables, radii.Values = append(rows.Observables, curve.Name("time", height)), append(radii.Values, radius)
		}
	}
	rows.Controls = []calibrate.Control{radii}
	held, widest := 0, 0.0
	for i, s := range predict.Summarise(expect.Must(analysis.Predict(t.Context(), f, rows, pipeline.Options{})).True, nil, nil) {
		if s.Q05 <= rows.Values[i] && rows.Values[i] <= s.Q95 {
			held++
		}
		widest = max(widest, (s.Q95-s.Q05)/rows.Values[i])
	}
	if t.Logf("the bands hold %d of 12 truths, and the widest is %.1f%%", held, 100*widest); held < 10 || widest >= 0.1 {
		t.Fail()
	}
}

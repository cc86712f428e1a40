package simulator

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/plugins"
)

func parabola(context.Context, map[string]float64, uint64) (plugins.Result, error) {
	return plugins.Result{Curves: []plugins.Curve{{Name: "v", X: []float64{3, 2, 1, 0}, Values: []float64{9, 4, 1, 0}}}}, nil
}

// Each adapter gives v = x² at x = 0, 1, 2, 3.
func TestEveryAdapterGivesCurves(t *testing.T) {
	mux := http.NewServeMux()
	for route, answer := range map[string]string{
		"/Info": `{"protocolVersion": 1.0, "models": ["m"]}`, "/ModelInfo": `{"support": {"Evaluate": true}}`,
		"/InputSizes": `{"inputSizes": [2]}`, "/OutputSizes": `{"outputSizes": [4, 4]}`, "/Evaluate": `{"output": [[0, 1, 2, 3], [0, 1, 4, 9]]}`,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	files := map[string]string{
		"driver":   "#!/bin/sh\necho 0 1 4 9 >$2",
		"model.py": "from emucal_plugin import Curve, simulator\n@simulator\ndef model():\n    return {'s': 1, 'v': Curve(range(4), [0, 1, 4, 9])}\n",
	}
	for name, config := range map[string]Config{
		"json":     {Command: shell(`echo '{"t": [0, 1, 2, 3], "v": [0, 1, 4, 9]}' >o.json`), Outputs: Sources{{File: "o.json", X: "t"}}},
		"dakota":   {Dakota: &Dakota{Driver: []string{"./driver"}, Responses: []string{"v"}, Fields: map[string]int{"v": 4}}, X: &Grid{To: 3, Points: 4}},
		"named":    {Dakota: &Dakota{Driver: []string{"./driver"}, Responses: []string{"v[0]", "v[1.0]", "v[2]", "v[3]"}}},
		"umbridge": {UMBridge: &UMBridge{URL: server.URL, Observables: []string{"t", "v"}}, X: &Grid{Output: "t"}},
		"formula":  {Formula: map[string]string{"v": "a * x^2"}},
		"go":       {Plugin: []string{os.Args[0], "go-curve"}},
		"python":   {Plugin: []string{"python", "model.py"}},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "python" {
				config.Plugin[0] = usePythonKit(t)
			}
			setup := workflowDir(t, files)
			setup.Needed = []string{"v[2.5]", "v[1]"}
			d, err := OpenDirect(t.Context(), config, setup)
			if err != nil {
				t.Fatal(err)
			}
			defer d.Close()
			got := mat.NewDense(1, 2, nil)
			if err := d.Evaluate(t.Context(), got, mat.NewDense(1, 2, []float64{1, 1}), nil); err != nil || !floats.EqualApprox(got.RawRowView(0), []float64{6.25, 1}, 1e-12) {
				t.Error(got.RawRowView(0), err)
			}
		})
	}
}

func TestBadCurvesAreRefused(t *testing.T) {
	setup := workflowDir(t, nil)
	twoBlocks := Config{Command: shell(`printf 't v\n0 1\n1 2\n0 3\n1 4\n' >o`), Outputs: Sources{{File: "o", Column: "v", X: "t"}}}
	wantFailure(t, open(t, twoBlocks, setup), 1, "comes back to x = 0")
	setup.Needed = []string{"v[5]"}
	_, err := Open(t.Context(), Config{Formula: map[string]string{"v": "a * x"}, X: &Grid{Values: []float64{0, 1}}}, setup)
	if err == nil || !strings.Contains(err.Error(), "does not reach v[5]") {
		t.Error(err)
	}
}

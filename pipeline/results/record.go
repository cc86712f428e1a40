package results

import (
	"cmp"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// These files say what was asked for, and show the outcome.
var (
	WorkflowFile = store.BytesCodec("workflow-used.yaml")
	// ParametersFile stands in for a table of ranges that the workflow names.
	ParametersFile = rowsCodec[Range]("parameters.arrow", "name")
	ReportFile     = store.BytesCodec("report.html")
)

// Range is a row of [ParametersFile].
type Range struct {
	Name    string  `json:"name"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Scale   string  `json:"scale"`
	Label   string  `json:"label"`
	Control bool    `json:"control"`
}

// Ranges lists a workflow's parameters. The range of a constant has no width.
func Ranges(w *workflow.Workflow) []Range {
	list := w.Parameters.List
	if w.Parameters.Table != "" {
		list = w.Parameters.Declared
	}
	return lists.Map(list, func(p calibrate.Parameter) Range {
		return Range{p.Name, p.Axis().Low, p.Axis().High, cmp.Or(p.Scale, "linear"), p.Label, p.Control}
	})
}

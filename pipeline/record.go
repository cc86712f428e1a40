package pipeline

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"

	"github.com/emucal/emucal/internal/store"
)

// recordWorkflow keeps what [Open] needs to read the workflow again. It belongs
// to no stage, and comes before them all.
func (r *run) recordWorkflow() step {
	w := r.Workflow
	return step{
		name: "workflow", version: 1,
		key: func(k *key) {
			k.hash("text", store.Hash(w.Text()), nil)
			k.setting("parameters", w.Parameters.List)
		},
		run: func(_ context.Context, out *output) error {
			var names, scales, labels []string
			var low, high []float64
			for _, p := range w.Parameters.List {
				names, scales, labels = append(names, p.Name), append(scales, cmp.Or(p.Scale, "linear")), append(labels, p.Label)
				low, high = append(low, p.Axis().Low), append(high, p.Axis().High)
			}
			out.table(parametersFile, store.Table{Columns: []store.Column{
				{Name: "name", Values: names}, {Name: "low", Values: low}, {Name: "high", Values: high},
				{Name: "scale", Values: scales}, {Name: "label", Values: labels},
			}})
			mode := fs.FileMode(0o600) // the text may hold credentials
			if original, err := os.Stat(w.File()); err == nil {
				mode |= original.Mode() & 0o066
			}
			out.fileMode(workflowFile, mode, func(file io.Writer) error { _, err := file.Write(w.Text()); return err })
			return nil
		},
	}
}

package pipeline

import (
	"context"
)

// report writes the page. It shows the workflow's text and every checksum, so it
// depends on all the other artifacts.
func (r *run) report() step {
	return step{
		name: "report", version: 1,
		key: func(k *key) {
			for _, name := range r.folder.Artifacts() {
				if artifact, _ := r.folder.Artifact(name); name != reportFile && r.has(name) {
					k.hash(name, artifact.SHA256, nil)
				}
			}
		},
		run: func(_ context.Context, out *output) error {
			summary, err := r.Summary()
			out.json(reportFile, summary)
			return err
		},
	}
}

package workflow_test

import (
	"fmt"

	"github.com/emucal/emucal/pipeline/workflow"
)

func ExampleParse() {
	_, err := workflow.Parse([]byte(`
parameters: [{name: a, range: [0, 1]}]
design: {pionts: 20}
`), "emucal.yaml", "")
	fmt.Println(err)
	// Output:
	// emucal.yaml:3: design: unknown key "pionts"
	//   Did you mean "points"? The keys here are points, validation, adaptive, stop.
}

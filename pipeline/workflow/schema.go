package workflow

import (
	_ "embed"
	"slices"
)

//go:generate go test -run TestSchemaIsCurrent -update

//go:embed schema.json
var schema []byte

// Schema returns the JSON Schema of a workflow file, which is generated from
// [Workflow] and its comments.
func Schema() []byte { return slices.Clone(schema) }

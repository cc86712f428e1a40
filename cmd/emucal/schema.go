package main

import (
	"github.com/spf13/cobra"

	"github.com/emucal/emucal/pipeline/workflow"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the workflow file, for editors",
		Example: `  emucal schema > emucal.schema.json
  # then start emucal.yaml with the line
  # yaml-language-server: $schema=emucal.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(workflow.Schema())
			return err
		},
	}
}

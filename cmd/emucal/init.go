package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/workflows"
)

func initCommand() *cobra.Command {
	var template, from string
	cmd := &cobra.Command{
		Use:     "init DIR",
		GroupID: groupRun,
		Short:   "Write a workflow to start from",
		Long:    "Write a small, commented workflow that runs as it is. No existing file is overwritten.",
		Example: `  emucal init demo
  emucal init flash --template heat-pulse
  emucal init pbpb --template heavy-ion
  emucal init qhat --from tables/`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			dir, files, notes := args[0], []string{workflow.FileName}, []string(nil)
			if from != "" {
				notes, err = workflows.FromFolder(from, dir)
			} else {
				files, err = workflows.Write(template, dir)
			}
			if err != nil {
				return err
			}
			for _, name := range files {
				fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(dir, name))
			}
			for _, note := range notes {
				printWrapped(cmd.ErrOrStderr(), "check: ", note)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Next: emucal run %s\n", dir)
			return nil
		},
	}
	cmd.Flags().StringVar(&template, "template", workflows.Starter, "the example to copy: "+strings.Join(workflows.Names(), ", "))
	cmd.Flags().StringVar(&from, "from", "", "make the workflow for a `folder` of JETSCAPE tables")
	cmd.MarkFlagsMutuallyExclusive("template", "from")
	choose(cmd, "template", workflows.Names()...)
	return cmd
}

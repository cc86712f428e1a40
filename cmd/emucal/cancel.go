package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/pipeline"
)

func cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel DIR",
		GroupID: groupRun,
		Short:   "End the Slurm jobs of a results folder",
		Long:    "End the Slurm jobs of a results folder. Finished runs are kept, and `emucal run` makes the rest.",
		Example: "  emucal cancel demo/results",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			tasks, err := pipeline.Cancel(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if tasks == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "No Slurm task is waiting or running. Runs on this machine end with Ctrl-C.")
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "Cancelled %s. Finished runs are kept.\n", count(tasks, "task"))
			}
			return nil
		},
	}
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/pipeline"
)

func verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "verify DIR",
		GroupID: groupResults,
		Short:   "Check every file of a results folder against its checksum",
		Example: "  emucal verify demo/results",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := pipeline.Verify(args[0])
			if err != nil {
				return err
			}
			_, _ = openResults(cmd, args[0]) // for its warnings; damage is listed below
			damaged := 0
			for _, file := range files {
				if file.Err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), "ok  ", file.Name)
				} else {
					fmt.Fprintln(cmd.OutOrStdout(), "BAD ", file.Err)
					damaged++
				}
			}
			if damaged > 0 {
				return fmt.Errorf("damage in %s of %d\n  `emucal run` rebuilds what is damaged, and repeats no intact simulator run. Restore a journal that has lost runs from a copy, if you have one", count(damaged, "file"), len(files))
			}
			return nil
		},
	}
}

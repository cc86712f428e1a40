package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/plugins"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

// The commands with which emucal starts itself.

func pluginCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "plugin NAME",
		Short:  "Serve a bundled simulator as a plugin",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			model, err := simulator.Builtin(args[0])
			if err == nil {
				plugins.Serve(model)
			}
			return err
		},
	}
}

func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "worker DIR TASK",
		Short:  "Make the runs of one task of a job array",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			task, err := strconv.Atoi(args[1])
			if err != nil {
				return err
			}
			err = campaign.Work(cmd.Context(), args[0], task)
			if err != nil && cmd.Context().Err() != nil {
				cmd.PrintErrln(err) // the task's log is all that tells what the run printed
			}
			return err
		},
	}
}

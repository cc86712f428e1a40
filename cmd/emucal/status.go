package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/simulator/campaign"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status DIR",
		GroupID: groupRun,
		Short:   "Count the simulator runs that are done, running and failed",
		Long: `Count the simulator runs that are done, running and failed, and estimate the time
left. It works from any shell, while ` + "`emucal run`" + ` is going on or not.`,
		Example: "  emucal status demo/results",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			statuses, err := pipeline.Status(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			_, _ = openResults(cmd, args[0]) // for its warnings; a campaign need have no results yet
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(append([]campaign.Status{}, statuses...))
			}
			if len(statuses) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "No campaign of simulator runs has begun here.")
			}
			for _, s := range statuses {
				printStatus(cmd.OutOrStdout(), s)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with an object for each system")
	return cmd
}

func printStatus(w io.Writer, s campaign.Status) {
	if s.Name != "" {
		fmt.Fprintf(w, "%s: ", s.Name)
	}
	fmt.Fprintf(w, "%s: %d done, %d failed, %d running, %d waiting\n", count(s.Total, "run"), s.Done, s.Failed, s.Running, s.Waiting)
	switch {
	case s.SecondsLeft > 0:
		fmt.Fprintf(w, "  Time left: about %v, at %v a run.\n", campaign.Duration(s.SecondsLeft), campaign.Duration(s.SecondsPerRun))
	case s.Running > 0:
		fmt.Fprintln(w, "  Time left: unknown until a run has ended.")
	}
	if s.Queued > 0 {
		fmt.Fprintf(w, "  In Slurm's queue: %d of those waiting.\n", s.Queued)
	}
	if !s.Attached && s.Running+s.Waiting > 0 {
		fmt.Fprintln(w, "  No emucal is following this campaign; `emucal run` goes on with it.")
	}
	const shownReasons = 5
	reasons := slices.SortedFunc(maps.Keys(s.Reasons), func(a, b string) int {
		return cmp.Or(s.Reasons[b]-s.Reasons[a], cmp.Compare(a, b))
	})
	for _, reason := range reasons[:min(shownReasons, len(reasons))] {
		printWrapped(w, fmt.Sprintf("  %d × ", s.Reasons[reason]), reason)
	}
	if s.Failed > 0 && s.Logs != "" {
		fmt.Fprintf(w, "  Logs: %s. `emucal run --retry-failed` tries these runs again.\n", s.Logs)
	}
	if s.Note != "" {
		printWrapped(w, "  Note: ", s.Note)
	}
}

package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/confirm"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/results"
)

func proposeCommand() *cobra.Command {
	var (
		name string
		n    int
	)
	cmd := &cobra.Command{
		Use:     "propose DIR",
		GroupID: groupResults,
		Short:   "Print the points at which to run the simulator next",
		Long: `Print, as CSV, the points at which further runs would help the posterior most. Run
your simulator there, add the rows to the tables under runs:, and run the workflow again.
With related simulators of known cost, -n is a budget in main runs, and a last column
says which simulator to run.`,
		Example: "  emucal propose study/results -n 50 > next.csv",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, system, err := openSystem(cmd, args[0], name)
			if err != nil {
				return err
			}
			var options pipeline.Options
			if err := prepare(cmd, &options, false, false); err != nil {
				return err
			}
			proposals, err := analysis.Propose(cmd.Context(), f, system, n, options)
			if err != nil {
				return err
			}
			w := table.NewWriter(cmd.OutOrStdout())
			named := len(proposals) > 1
			if w.Text(system.Space().Names()...); named {
				w.Text("simulator")
			}
			w.EndRow()
			for _, p := range proposals {
				for i := 0; p.Points != nil && i < p.Points.RawMatrix().Rows; i++ {
					if w.Numbers(p.Points.RawRowView(i)...); named {
						w.Text(p.Simulator)
					}
					w.EndRow()
				}
			}
			return w.Flush()
		},
	}
	cmd.Flags().IntVarP(&n, "points", "n", 20, "the number of points")
	cmd.Flags().StringVar(&name, "system", "", "the system to run, in a workflow with several")
	return cmd
}

func confirmCommand() *cobra.Command {
	var (
		name    string
		n       int
		asJSON  bool
		options pipeline.Options
	)
	cmd := &cobra.Command{
		Use:     "confirm DIR",
		GroupID: groupResults,
		Short:   "Run the simulator at posterior draws, and compare with the emulator",
		Long: `Run the simulator at a few draws from the posterior, and compare with what the
emulator predicts there. The runs are kept, so asking again costs nothing.`,
		Example: "  emucal confirm demo/results -n 8",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := prepare(cmd, &options, false, false); err != nil {
				return err
			}
			f, system, err := openSystem(cmd, args[0], name)
			if err != nil {
				return err
			}
			c, err := analysis.Confirm(cmd.Context(), f, system, n, options)
			if err != nil {
				return err
			}
			if asJSON {
				err = store.WriteJSON(cmd.OutOrStdout(), c)
			} else {
				printConfirmation(cmd.OutOrStdout(), c)
			}
			if err == nil && c.Verdict == calibrate.Fail {
				return fmt.Errorf("%w: the emulator is wrong at the posterior\n  Add runs there with design.adaptive", errCheckFailed)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&n, "points", "n", 8, "the number of draws")
	flags.BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	flags.StringVar(&name, "system", "", "the system to run, in a workflow with several")
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "simulator runs at once (default all cores)")
	flags.BoolVar(&options.RetryFailed, "retry-failed", false, "run the simulator again where it failed")
	return cmd
}

func printConfirmation(w io.Writer, c *confirm.Result) {
	const mostShown = 10
	fmt.Fprintf(w, "Verdict: %s\n%s compared, %d failed; %.0f%% of the values lie in the emulator's 90%% intervals.\n\n",
		c.Verdict, count(c.Runs, "run"), c.Failed, 100*c.Coverage90)
	rows := [][]string{{"rms error", "in emulator sd", "in data sd"}}
	for _, o := range append([]confirm.Observable{{Name: "overall", Disagreement: c.Disagreement}}, c.Observables[:min(mostShown, len(c.Observables))]...) {
		rows = append(rows, []string{o.Name, fmt.Sprintf("%.2f", o.Pull), fmt.Sprintf("%.2f", o.Error)})
	}
	printTable(w, rows)
}

func printWaves(w io.Writer, s results.SystemSummary) {
	if len(s.Waves) == 0 {
		return
	}
	related := slices.Sorted(maps.Keys(s.Waves[len(s.Waves)-1].RelatedRuns))
	rows := [][]string{slices.Concat([]string{strings.TrimSpace(s.Name + " wave"), "runs"}, related, []string{"emulator's share", "shift in sd"})}
	for i, wave := range s.Waves {
		shift := "-"
		if wave.Shift != nil {
			shift = fmt.Sprintf("%.2f", *wave.Shift)
		}
		row := []string{strconv.Itoa(i), strconv.Itoa(wave.Runs)}
		for _, name := range related {
			row = append(row, strconv.Itoa(wave.RelatedRuns[name]))
		}
		rows = append(rows, append(row, fmt.Sprintf("%.1f%%", 100*wave.EmulatorShare), shift))
	}
	fmt.Fprintln(w)
	printTable(w, rows)
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline/export"
)

func predictCommand() *cobra.Command {
	var (
		name, format string
		posterior    posteriorFlags
	)
	cmd := &cobra.Command{
		Use:     "predict DIR {POINTS.csv | --posterior [ROWS.csv]}",
		GroupID: groupResults,
		Short:   "Predict the observables at a table of points, or from the posterior",
		Long: `Predict the simulator's mean at each row of a table that has a column for each
parameter; - reads it from standard input. Prints CSV or Arrow with the columns point
(counted from 0), observable, mean, sd, q05 and q95.
The uncertainty is the emulator's, without the runs' declared noise.
A table without the controls' columns is predicted at each row of the data.

With --posterior, predict the true value of rows that look like data rows, or else of every
output. Prints the rows' own columns, then mean, sd, q05, q50 and q95, and pull for rows
that have a value. The uncertainty is the parameters', the emulator's and the discrepancy's.`,
		Example: `  emucal predict demo/results points.csv > predictions.csv
  emucal predict demo --posterior wanted.csv --level 0.68`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "csv" && format != "arrow" {
				return fault.At("--format", 0, "there is no format %q", format).WithFix("The formats are csv, arrow.")
			} else if format == "arrow" && isTerminal(cmd.OutOrStdout()) {
				return fault.At("--format", 0, "Arrow is not text").WithFix("Send it to a file with > FILE.")
			}
			if err := posterior.check(cmd, args); err != nil {
				return err
			} else if posterior.asked {
				return posterior.run(cmd, args, name, format)
			}
			f, system, err := openSystem(cmd, args[0], name)
			if err != nil {
				return err
			}
			points, outside, err := export.ReadPoints(system, args[1])
			if err != nil {
				return err
			}
			if outside > 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "warning: the emulator extrapolates at %s outside the parameters' ranges\n", count(outside, "point"))
			}
			return export.Predictions(cmd.Context(), cmd.OutOrStdout(), f, system, points, format)
		},
	}
	cmd.Flags().StringVar(&name, "system", "", "the system to predict, in a workflow with several")
	cmd.Flags().StringVar(&format, "format", "csv", "csv, arrow")
	choose(cmd, "format", "csv", "arrow")
	posterior.attach(cmd)
	return cmd
}

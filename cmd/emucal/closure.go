package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/pipeline"
)

func closureCommand() *cobra.Command {
	var (
		a       analysis
		trials  int
		certain bool
	)
	cmd := a.attach(&cobra.Command{
		Use:   "closure DIR",
		Short: "Test the analysis on made-up data whose parameters are known",
		Long: `Calibrate on each held-out run as if it were the data, and on data simulated at
draws from the prior. Test how often each parameter's intervals hold the truth. The
outcome joins the verdict and the report, and the exit status is 3 if it fails.`,
		Example: `  emucal closure demo/results
  emucal closure demo/results --without-emulator-error`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := within("--trials", trials, 1, mostTrials, false); err != nil {
				return err
			}
			results, options, err := a.open(args[0])
			if err != nil {
				return err
			}
			result, err := results.Closure(cmd.Context(), trials, certain, options)
			if err != nil {
				return err
			}
			var tables []report.Table
			for _, suite := range result.Suites {
				tables = append(tables, pipeline.ClosureScores(suite))
			}
			if err = a.print(result, tables, result.Findings); err == nil && !a.asJSON {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "Closure:", result.Verdict)
			}
			if err == nil && result.Verdict == calibrate.Fail {
				return fmt.Errorf("%w: the intervals miss the truth too often", errCheckFailed)
			}
			return err
		},
	})
	cmd.Flags().IntVar(&trials, "trials", 100, "the draws from the prior, and the most held-out runs")
	cmd.Flags().BoolVar(&certain, "without-emulator-error", false, "make this mistake on purpose, to see the test fail; nothing is stored")
	return cmd
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/pipeline/analysis"
)

func closureCommand() *cobra.Command {
	var (
		a       analysisFlags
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
			f, err := a.open(args[0])
			if err != nil {
				return err
			}
			result, err := analysis.Closure(cmd.Context(), f, trials, certain, a.options)
			if err != nil {
				return err
			}
			if err = a.print(result, lists.Map(result.Suites, report.ClosureTable), append(f.Staleness(), result.Findings...)); err == nil && !a.asJSON {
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

package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate/fit"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/pipeline/analysis"
)

func fitCommand() *cobra.Command {
	const leastTrials = 20
	var (
		a        analysisFlags
		o        fit.Options
		usePrior bool
	)
	cmd := a.attach(&cobra.Command{
		Use:   "fit DIR",
		Short: "Find the best fit, with Wald, profile and bootstrap intervals",
		Long: `Find the maximum of the likelihood within the ranges and constraints, or with --map
that of the posterior. Print it with the Hessian's errors and three kinds of
confidence interval. --coverage checks each kind on data simulated at the best fit.`,
		Example: `  emucal fit demo/results
  emucal fit demo/results --map --level 0.683 --coverage 200`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !(o.Level > 0 && o.Level < 1) {
				return fault.At("--level", 0, "must be between 0 and 1, such as 0.95")
			}
			if err := cmp.Or(within("--bootstrap", o.Bootstrap, leastTrials, mostTrials, true), within("--coverage", o.Coverage, leastTrials, mostTrials, true)); err != nil {
				return err
			}
			if least := o.LeastBootstrap(); o.Bootstrap > 0 && o.Bootstrap < least {
				return fault.At("--bootstrap", 0, "%d data sets cannot reach the level %g", o.Bootstrap, o.Level).WithFix("Use at least %d, or 0 for none.", least)
			}
			f, err := a.open(args[0])
			if err != nil {
				return err
			}
			best, err := analysis.Fit(cmd.Context(), f, usePrior, o, a.options)
			if err != nil {
				return err
			}
			return a.print(best, report.FitTables(best), append(f.Staleness(), best.Findings...))
		},
	})
	flags := cmd.Flags()
	flags.BoolVar(&usePrior, "map", false, "maximise the posterior instead of the likelihood")
	flags.Float64Var(&o.Level, "level", 0.9, "the intervals' confidence level")
	flags.IntVar(&o.Bootstrap, "bootstrap", 200, "simulated data sets for the bootstrap; 0 leaves it out")
	flags.IntVar(&o.Coverage, "coverage", 0, "check each interval's coverage on this many simulated data sets")
	flags.BoolVar(&o.NoIntervals, "no-intervals", false, "give only the best fit and the Hessian's errors, which is much quicker")
	for _, flag := range []string{"level", "bootstrap", "coverage"} {
		cmd.MarkFlagsMutuallyExclusive("no-intervals", flag)
	}
	return cmd
}

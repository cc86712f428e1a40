package main

import (
	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/results"
)

func sensitivityCommand() *cobra.Command {
	const leastSamples, mostSamples = 256, 10_000_000
	var (
		a       analysisFlags
		only    string
		samples int
	)
	cmd := a.attach(&cobra.Command{
		Use:   "sensitivity DIR",
		Short: "Show which parameters move the observables, and which data constrain them",
		Long: `Over the prior: first-order and total Sobol indices of every observable. At the
posterior: local responses, the information gained on each parameter, and what each
group of data adds, with any tension. The last costs a calibration for each group.
With --json, only the Sobol indices are printed unless --only says otherwise.`,
		Example: `  emucal sensitivity demo/results
  emucal sensitivity demo/results --json
  emucal sensitivity demo/results --only posterior --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if only != "" && only != "sobol" && only != "posterior" {
				return fault.At("--only", 0, "there is no part %q", only).WithFix("Write sobol or posterior.")
			}
			if err := within("--samples", samples, leastSamples, mostSamples, true); err != nil {
				return err
			}
			f, err := a.open(args[0])
			if err != nil {
				return err
			}
			if only != "posterior" {
				sobol, err := analysis.Sobol(cmd.Context(), f, samples, a.options)
				if err != nil {
					return err
				}
				if err := a.print(sobol.Indices, []report.Table{report.SobolTable(sobol)}, f.Staleness()); err != nil || a.asJSON || only == "sobol" {
					return err
				}
				if !f.Has(results.PosteriorFile.Name) {
					return nil
				}
			}
			c, err := analysis.Constraints(cmd.Context(), f, a.options)
			if err != nil {
				return err
			}
			return a.print(c, report.ConstraintTables(c), c.Findings)
		},
	})
	cmd.Flags().StringVar(&only, "only", "", "compute one `part`: sobol or posterior")
	cmd.Flags().IntVar(&samples, "samples", 0, "the size of the Sobol sample (default at least 8192)")
	choose(cmd, "only", "sobol", "posterior")
	return cmd
}

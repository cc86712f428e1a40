package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/report"
)

func sensitivityCommand() *cobra.Command {
	const leastSamples, mostSamples = 256, 10_000_000
	var (
		a       analysis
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
			results, options, err := a.open(args[0])
			if err != nil {
				return err
			}
			if only != "posterior" {
				indices, err := results.Sobol(cmd.Context(), samples, options)
				if err != nil {
					return err
				}
				if err := a.print(indices, []report.Table{sobolTable(indices)}, nil); err != nil || a.asJSON || only == "sobol" {
					return err
				}
				if _, err := results.Draws(); fault.IsInput(err) { // not calibrated yet
					return nil
				}
			}
			c, err := results.Constraints(cmd.Context(), options)
			if err != nil {
				return err
			}
			return a.print(c, c.Tables(), c.Findings)
		},
	})
	cmd.Flags().StringVar(&only, "only", "", "compute one `part`: sobol or posterior")
	cmd.Flags().IntVar(&samples, "samples", 0, "the size of the Sobol sample (default at least 8192)")
	choose(cmd, "only", "sobol", "posterior")
	return cmd
}

// sobolTable lists each observable's leading parameters.
func sobolTable(indices []sensitivity.Index) report.Table {
	const mostShown, leastTotal = 3, 0.01
	t := report.Table{
		Caption: "Sobol indices over the prior, for each observable's leading parameters (--json lists all)",
		Header:  []string{"observable", "parameter", "first", "total"},
	}
	d := 1
	for d < len(indices) && indices[d].Observable == indices[0].Observable {
		d++
	}
	for own := range slices.Chunk(slices.Clone(indices), d) {
		slices.SortStableFunc(own, func(a, b sensitivity.Index) int { return cmp.Compare(b.Total, a.Total) })
		for k, i := range own[:min(d, mostShown)] {
			if k == 0 || i.Total >= leastTotal {
				const plusMinus = "%.3f ± %.3f"
				t.Rows = append(t.Rows, []string{i.Observable, i.Parameter, fmt.Sprintf(plusMinus, i.First, i.FirstError), fmt.Sprintf(plusMinus, i.Total, i.TotalError)})
			}
		}
	}
	return t
}

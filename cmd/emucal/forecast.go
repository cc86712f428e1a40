package main

import (
	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/pipeline/analysis"
)

func forecastCommand() *cobra.Command {
	var (
		a          analysisFlags
		system, by string
	)
	cmd := a.attach(&cobra.Command{
		Use:   "forecast DIR ROWS.csv",
		Short: "Say how far planned measurements would narrow the posterior",
		Long: `Give the standard deviation that each parameter and derived number is expected to have,
were the rows measured with their sigma, on average over what they might find. Give it
also for an exact emulator, which more simulator runs would approach. Rank the rows.`,
		Example: `  emucal forecast demo planned.csv
  emucal forecast demo planned.csv --by group --json`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := a.open(args[0])
			if err != nil {
				return err
			}
			rows, err := analysis.ReadRows(f, args[1], system)
			if err != nil {
				return err
			}
			forecasts, err := analysis.Forecast(cmd.Context(), f, rows, by, a.options)
			if err != nil {
				return err
			}
			warnOfVerdict(cmd, f)
			return a.print(forecasts, report.ForecastTables(forecasts), nil)
		},
	})
	cmd.Flags().StringVar(&system, "system", "", "the rows' system, in a workflow with several")
	cmd.Flags().StringVar(&by, "by", "", "rank sets of rows that have the same text in this column")
	return cmd
}

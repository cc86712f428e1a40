package main

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline"
)

// analysisFlags are those that the commands closure, sensitivity, fit and compare share.
type analysisFlags struct {
	cmd     *cobra.Command
	asJSON  bool
	options pipeline.Options
}

func (a *analysisFlags) attach(cmd *cobra.Command) *cobra.Command {
	a.cmd, cmd.GroupID = cmd, groupResults
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print JSON instead of tables")
	cmd.Flags().IntVarP(&a.options.Jobs, "jobs", "j", 0, "cores to use (default all)")
	return cmd
}

// open reopens a results folder, and readies the options to analyse it.
func (a *analysisFlags) open(dir string) (*pipeline.Results, error) {
	if err := prepare(a.cmd, &a.options, false, false); err != nil {
		return nil, err
	}
	return openResults(a.cmd, dir)
}

// print shows the result as JSON, or else the tables and then the findings.
func (a *analysisFlags) print(result any, tables []report.Table, findings []calibrate.Finding) error {
	if a.asJSON {
		return store.WriteJSON(a.cmd.OutOrStdout(), result)
	}
	w := bufio.NewWriter(a.cmd.OutOrStdout())
	for _, t := range tables {
		printWrapped(w, "", t.Caption+":")
		printTable(w, append([][]string{t.Header}, t.Rows...))
		fmt.Fprintln(w)
	}
	for _, f := range findings {
		printWrapped(w, fmt.Sprintf("  %-5s ", f.Level), f.String())
	}
	return w.Flush()
}

// within refuses a count outside [least, most], unless it is a zero that the flag allows.
func within(flag string, value, least, most int, orZero bool) error {
	if value >= least && value <= most || orZero && value == 0 {
		return nil
	}
	return fault.At(flag, 0, "must be between %d and %d", least, most)
}

// mostTrials bounds the simulated data sets of any analysis.
const mostTrials = 100_000

package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/results"
)

func summaryCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "summary DIR",
		GroupID: groupResults,
		Short:   "Print the verdict, the posterior and how they were reached",
		Example: `  emucal summary demo/results
  emucal summary demo/results --json | jq '.parameters[].median'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := openResults(cmd, args[0])
			if err != nil {
				return err
			}
			summary, err := f.Summary()
			if err != nil {
				return err
			}
			if asJSON {
				return store.WriteJSON(cmd.OutOrStdout(), summary)
			}
			return printSummary(cmd.OutOrStdout(), f, summary)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	return cmd
}

func printSummary(out io.Writer, folder *results.Folder, s *results.Summary) error {
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "Verdict: %s\n", s.Verdict)
	for _, f := range s.Findings {
		printWrapped(w, fmt.Sprintf("  %-5s ", f.Level), f.String())
	}
	printQuantities(w, "parameter", s.Parameters)
	for _, t := range report.DependenceTables(s) {
		fmt.Fprintf(w, "\n%s\n", t.Caption)
		printTable(w, append([][]string{t.Header}, t.Rows...))
	}
	printQuantities(w, "derived", lists.Map(s.Derived, func(q calibrate.Quantity) calibrate.Summary { return q.Summary }))
	for _, c := range s.Curves {
		printCurve(w, c)
	}
	for _, system := range s.Systems {
		printWaves(w, system)
	}

	fmt.Fprintln(w)
	fact := func(name, format string, args ...any) {
		printWrapped(w, fmt.Sprintf("%-10s", name), report.Sprintf(format, args...))
	}
	fact("Workflow", "%s", s.Workflow)
	for _, system := range s.Systems {
		printSystem(fact, system)
	}
	printSampler(fact, s.Sampler)
	if e := s.LogEvidence; e != nil {
		fact("Evidence", "ln Z = %s", report.Evidence(*e))
	}
	stages := make([]string, len(s.Stages))
	for i, stage := range s.Stages {
		if stages[i] = fmt.Sprintf("%s %.2fs", stage.Name, stage.Seconds); stage.Cached {
			stages[i] = stage.Name + " cached"
		}
	}
	fact("Stages", "%s", strings.Join(stages, ", "))
	if path, ok := folder.ReportPath(); ok {
		fmt.Fprintf(w, "%-10s%s\n", "Report", path)
	}
	return w.Flush()
}

// factPrinter prints a named line of the summary.
type factPrinter func(name, format string, args ...any)

func printSystem(fact factPrinter, s results.SystemSummary) {
	if s.Name != "" {
		fact("System", "%s", s.Name)
	}
	for i, line := range describeColumns(s.Columns) {
		fact([]string{"Data", ""}[min(i, 1)], "%s", line)
	}
	if e := s.Emulator; e != nil {
		made := fmt.Sprintf("%s from %d runs", count(e.Components, "component"), e.Runs)
		if len(e.FailedRuns)+len(e.WildRuns) > 0 {
			made += fmt.Sprintf(", without %d failed and %s", len(e.FailedRuns), count(len(e.WildRuns), "outlier"))
		}
		fact("Emulator", "%s", made)
		fact("", "NRMSE %.3g, 90%% coverage %.2f (%s, %d runs)", e.NRMSE, e.Coverage90, e.Validation, e.Tested)
		for _, choice := range e.Choices {
			fact("", "%s", choice)
		}
		for _, help := range e.Related {
			fact("Related", "%s", help)
		}
	}
	if f := s.Fit; f != nil {
		fact("Fit", "χ² %.1f for %.1f degrees of freedom, p = %.2g", f.Chi2, f.DOF, f.P)
		if s.Emulator != nil {
			fact("", "the emulator makes up %.1f%% of the variance", 100*f.EmulatorShare)
		}
		if p := f.Support; p != nil && (p.Unsupported > 0 || p.Failed.Runs+p.Outliers.Runs > 0) {
			fact("Support", "%.0f%% of the posterior lies where runs fail, %.0f%% around outliers, %.0f%% outside the design",
				100*p.Failed.Posterior, 100*p.Outliers.Posterior, 100*p.Unexplored.Posterior)
		}
	}
}

func printSampler(fact factPrinter, r *sampler.Result) {
	if r == nil {
		return
	}
	fact("Sampler", "%s, %s of %s, burn-in %d, thinning %d", r.Method, count(r.Chains, "chain"), count(r.Walkers, "walker"), r.BurnIn, r.Thin)
	fact("", "%s", r.Stop)
	if r.Divergences > 0 {
		fact("", "%s", count(r.Divergences, "divergence"))
	}
	if r.ParetoK != nil {
		fact("", "Pareto k %.2f", *r.ParetoK)
	}
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

func printQuantities(w io.Writer, heading string, quantities []calibrate.Summary) {
	if len(quantities) == 0 {
		return
	}
	rows := [][]string{{heading, "median", "5%", "95%", "mean", "sd", "MCSE", "ESS", "R-hat", "τ"}}
	var split []string
	for _, q := range quantities {
		show := report.Precise(q.Q05, q.Q95, q.SD)
		rows = append(rows, []string{
			q.Name, show(q.Median), show(q.Q05), show(q.Q95), show(q.Mean), show(q.SD), report.Precise(0, 0, q.SD/10)(q.MCSE),
			report.Sprintf("%.0f", q.ESS), report.Sprintf("%.3f", q.Rhat), report.Sprintf("%.1f", q.Tau),
		})
		if len(q.Regions) > 1 {
			parts := lists.Map(q.Regions, func(region [2]float64) string { return fmt.Sprintf("[%s, %s]", show(region[0]), show(region[1])) })
			split = append(split, fmt.Sprintf("%s has several modes: its 90%% region is %s.", q.Name, strings.Join(parts, " and ")))
		}
	}
	fmt.Fprintln(w)
	printTable(w, rows)
	for _, line := range split {
		printWrapped(w, "", line)
	}
}

// printCurve shows a curve at a few of its points.
func printCurve(w io.Writer, c calibrate.Curve) {
	const mostShown = 5
	shown := min(mostShown, len(c.X))
	rows := [][]string{{c.Name + " at " + c.Variable, "median", "5%", "95%", "prior 5%", "prior 95%"}}
	precise := func(b calibrate.Band) func(float64) string { return report.Precise(b.Q05, b.Q95, (b.Q95-b.Q05)/3) }
	for k := range shown {
		i := k * (len(c.X) - 1) / max(1, shown-1)
		band, prior := c.Posterior[i], c.Prior[i]
		show, showPrior := precise(band), precise(prior)
		rows = append(rows, []string{fmt.Sprintf("%.4g", c.X[i]), show(band.Median), show(band.Q05), show(band.Q95), showPrior(prior.Q05), showPrior(prior.Q95)})
	}
	fmt.Fprintln(w)
	printTable(w, rows)
}

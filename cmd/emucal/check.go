package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

func checkCommand() *cobra.Command {
	var (
		options      pipeline.Options
		noRun, local bool
		budget       uint
	)
	cmd := &cobra.Command{
		Use:     "check PATH",
		GroupID: groupRun,
		Short:   "Check a workflow, try one run, and estimate the cost",
		Long: `Check a workflow and every file that it names, try one run of its simulator, and show
what was read from that run and what the campaign will cost. The run is one of the
design's, and is kept if it is good. Under Slurm it is submitted like any other.`,
		Example: "  emucal check demo",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			w, err := loadWorkflow(cmd, args[0], &options, false, false)
			if err != nil {
				return err
			}
			if local {
				w.Executor = simulator.Executor{}
			}
			found, err := pipeline.Inspect(cmd.Context(), w, options, !noRun)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			fmt.Fprintf(out, "%s and the files that it names can be read.\n", w.File())
			for _, inspection := range found {
				printInputs(out, inspection)
				if inspection.Trial != nil {
					err = errors.Join(err, printTrial(out, inspection, w.Executor, cmp.Or(options.Jobs, runtime.GOMAXPROCS(0))))
				}
				if err == nil { // a failed run's time is no cost
					printSplit(out, inspection.System, found, float64(budget))
				}
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Out, "out", "", "the results folder (default results/ beside the workflow file)")
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "simulator runs at once, for the estimate (default all cores)")
	flags.BoolVar(&noRun, "no-run", false, "only check the files, and write nothing")
	flags.UintVar(&budget, "budget", 0, "the cost, in main runs, to split between related simulators (default that of the designs)")
	flags.BoolVar(&local, "local", false, "try the run on this machine, whatever the executor")
	return cmd
}

func printInputs(w io.Writer, found pipeline.Inspection) {
	fmt.Fprintln(w)
	if found.System.Relation != nil {
		fmt.Fprintf(w, "Related simulator %s\n", found.System.Name)
		return
	} else if found.System.Name != "" {
		fmt.Fprintf(w, "System %s\n", found.System.Name)
	}
	list := func(parameters []calibrate.Parameter, kind string) {
		printWrapped(w, count(len(parameters), kind)+": ", strings.Join(lists.Map(parameters, func(p calibrate.Parameter) string { return p.Name }), ", "))
	}
	list(calibrate.WithoutControls(found.System.Parameters), "parameter")
	if controls := calibrate.Controls(found.System.Parameters); len(controls) > 0 {
		list(controls, "control")
		fmt.Fprintf(w, "%s in the data, at %s\n", count(len(found.Needed), "measurement"), count(found.Settings, "setting"))
	} else {
		fmt.Fprintf(w, "%s in the data\n", count(len(found.Needed), "observable"))
	}
	for _, line := range describeColumns(found.Columns) {
		printWrapped(w, "  ", line)
	}
}

func printTrial(w io.Writer, found pipeline.Inspection, executor simulator.Executor, jobs int) error {
	trial := found.Trial
	var point strings.Builder
	for j, name := range found.System.Names() {
		fmt.Fprintf(&point, "%s=%.6g ", name, trial.Point[j])
	}
	fmt.Fprintf(w, "\nThe run at %sseed=%d took %v.\n", &point, trial.Seed, campaign.Duration(trial.Seconds))
	if len(trial.Values) > 0 {
		printValues(w, trial.Output, found.Needed)
	}
	for _, c := range trial.Curves {
		fmt.Fprintf(w, "The curve %s has %s, from x = %.6g to %.6g.\n", c.Name, count(len(c.X), "point"), slices.Min(c.X), slices.Max(c.X))
	}
	if trial.Failure != "" {
		return fmt.Errorf("the run failed: %s", trial.Failure)
	}
	fmt.Fprintln(w)
	if trial.Notice != "" {
		printWrapped(w, "Note: ", trial.Notice)
	}
	cost := fmt.Sprintf("%d of %s still to make, or about %v of simulator time",
		trial.Left, count(trial.Total, "run"), campaign.Duration(float64(trial.Left)*trial.Seconds))
	switch {
	case found.System.Emulator.None:
		const typicalCalls = 100_000
		cost = fmt.Sprintf("without an emulator the sampler calls the simulator at every step; %d calls take about %v",
			typicalCalls, campaign.Duration(typicalCalls*trial.Seconds/float64(jobs)))
	case executor.Slurm != nil:
		perTask := max(1, executor.Slurm.RunsPerTask)
		cost += fmt.Sprintf(": %s of %v each, and %.3g core-hours", count((trial.Left+perTask-1)/perTask, "Slurm task"),
			campaign.Duration(float64(perTask)*trial.Seconds), float64(trial.Left*max(1, executor.Slurm.CPUs))*trial.Seconds/3600)
	default:
		cost += fmt.Sprintf(": %v with %d at once", campaign.Duration(float64((trial.Left+jobs-1)/jobs)*trial.Seconds), jobs)
	}
	if design := found.System.Design; design != nil && design.Stop != nil && trial.Left > 0 {
		cost += ". That is the most, since `design.stop` may leave out waves"
	}
	printWrapped(w, "Cost: ", cost+".")
	return nil
}

func printValues(w io.Writer, output simulator.Output, needed []string) {
	const shown = 30
	rows := [][]string{{"observable", "value", "error", "in the data"}}
	for j, name := range output.Names[:min(shown, len(output.Names))] {
		row := []string{name, fmt.Sprintf("%.6g", output.Values[j]), "-", "no"}
		if len(output.Errors) > 0 && !math.IsNaN(output.Errors[j]) {
			row[2] = fmt.Sprintf("%.3g", output.Errors[j])
		}
		if slices.Contains(needed, name) {
			row[3] = "yes"
		}
		rows = append(rows, row)
	}
	printTable(w, rows)
	if more := len(output.Names) - shown; more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
}

package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

func runCommand() *cobra.Command {
	var (
		options        pipeline.Options
		quiet, verbose bool
	)
	cmd := &cobra.Command{
		Use:     "run PATH",
		GroupID: groupRun,
		Short:   "Run the stages of a workflow that are out of date",
		Long: `Run the stages of a workflow that are out of date, and print the summary. PATH is a
workflow file or its folder. An interrupted run goes on where it stopped.`,
		Example: `  emucal run demo
  emucal run demo --until validate --jobs 8
  emucal run study/wide-prior.yaml --out study/wide-prior`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			w, err := loadWorkflow(cmd, args[0], &options, quiet, verbose)
			if err != nil {
				return err
			}
			f, err := pipeline.Run(cmd.Context(), w, options)
			if err != nil {
				return err
			}
			return conclude(cmd, f, quiet)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Out, "out", "", "the results folder (default results/ beside the workflow file)")
	flags.StringVar(&options.Until, "until", "", "stop after this `stage`: "+strings.Join(results.Stages, ", "))
	flags.IntVarP(&options.Jobs, "jobs", "j", 0, "cores to use, and simulator runs at once (default all cores)")
	flags.BoolVar(&options.RetryFailed, "retry-failed", false, "run the simulator again where it failed")
	flags.BoolVar(&options.Rerun, "rerun", false, "run the simulator anew after an edit has made finished runs unusable")
	flags.BoolVar(&options.KeepRuns, "keep-runs", false, "keep the finished runs across an edit of the simulator that changes none of its results")
	cmd.MarkFlagsMutuallyExclusive("rerun", "keep-runs")
	flags.BoolVarP(&quiet, "quiet", "q", false, "print only warnings and errors")
	flags.BoolVarP(&verbose, "verbose", "v", false, "print the whole log")
	choose(cmd, "until", results.Stages...)
	return cmd
}

// loadWorkflow reads a workflow, and readies this process and the options to run it.
func loadWorkflow(cmd *cobra.Command, path string, options *pipeline.Options, quiet, verbose bool) (*workflow.Workflow, error) {
	if err := prepare(cmd, options, quiet, verbose); err != nil {
		return nil, err
	}
	return workflow.Load(path)
}

// conclude prints the summary of a run, and turns a failing verdict into its error.
func conclude(cmd *cobra.Command, f *pipeline.Results, quiet bool) error {
	summary, err := f.Summary()
	if err != nil {
		return err
	}
	if quiet {
		for _, warning := range summary.Warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
		}
	} else if err := printSummary(cmd.OutOrStdout(), f, summary); err != nil {
		return err
	}
	if summary.Verdict == calibrate.Fail {
		return fmt.Errorf("%w: %s", errCheckFailed, summary.Findings[0].Message)
	}
	return nil
}

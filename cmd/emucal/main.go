// Emucal calibrates expensive simulators against measurements.
//
// Results go to standard output, and progress to standard error. The exit status
// is 0 when done, 1 on a failure, 2 on bad usage or input, and 3 when the results
// were written but a check failed.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/version"
)

// Exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitBadInput    = 2
	exitCheckFailed = 3
)

var errCheckFailed = errors.New("the results are written, but a check failed")

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once

	cmd, started, err := start(ctx, rootCommand())
	switch {
	case err == nil:
		return exitDone
	case !started:
		fmt.Fprintf(os.Stderr, "emucal: %v\n  Usage: %s\n  See `%s --help`.\n", err, cmd.UseLine(), cmd.CommandPath())
		return exitBadInput
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "emucal: interrupted; finished work is kept, and the same command goes on from there")
		return exitFailed
	}
	fmt.Fprintln(os.Stderr, "emucal:", err)
	switch {
	case errors.Is(err, errCheckFailed):
		return exitCheckFailed
	case fault.IsInput(err):
		return exitBadInput
	}
	return exitFailed
}

// start runs the command that root's arguments name. It has not started if they are malformed.
func start(ctx context.Context, root *cobra.Command) (cmd *cobra.Command, started bool, err error) {
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err = root.ExecuteContextC(ctx)
	return cmd, started, err
}

// Groups of commands in the help.
const (
	groupRun     = "run"
	groupResults = "results"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "emucal",
		Short: "Calibrate an expensive simulator against measurements",
		Long: `emucal finds the posterior of a simulator's parameters from measurements. It plans
the simulator's runs, makes them, trains an emulator on them, samples, checks the
result and writes a report. One file, emucal.yaml, describes the analysis.`,
		Example: `  emucal init demo
  emucal run demo
  emucal summary demo/results`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	root.AddGroup(&cobra.Group{ID: groupRun, Title: "Running a workflow:"}, &cobra.Group{ID: groupResults, Title: "Using its results:"})
	root.AddCommand(
		initCommand(),
		checkCommand(),
		runCommand(),
		statusCommand(),
		cancelCommand(),
		summaryCommand(),
		predictCommand(),
		forecastCommand(),
		proposeCommand(),
		confirmCommand(),
		exportCommand(),
		figuresCommand(),
		closureCommand(),
		sensitivityCommand(),
		fitCommand(),
		compareCommand(),
		verifyCommand(),
		schemaCommand(),
		pluginCommand(),
		workerCommand(),
		serveCommand(),
	)
	addCompletion(root)
	return root
}

// choose offers a flag's values to shell completion.
func choose(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

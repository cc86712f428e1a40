package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/cmd/emucal/internal/serve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// openResults reopens a results folder, and warns if it is out of date or is not that of the folder's own workflow.
func openResults(cmd *cobra.Command, path string) (*pipeline.Results, error) {
	f, err := pipeline.Open(path)
	if err != nil {
		return nil, err
	}
	for _, finding := range f.Staleness() {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s: %s\n", path, finding)
	}
	if _, err := os.Stat(filepath.Join(path, workflow.FileName)); err == nil && filepath.Base(f.Workflow.File()) != workflow.FileName {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s holds the results of %s, not of %s\n", f.Dir(), f.Workflow.File(), workflow.FileName)
	}
	return f, nil
}

// openSystem is [openResults], and finds the system of that name.
func openSystem(cmd *cobra.Command, path, name string) (*pipeline.Results, *workflow.System, error) {
	f, err := openResults(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	s, err := f.System(name)
	return f, s, err
}

// prepare readies this process and the options for a command that computes, with a console for its log and progress.
func prepare(cmd *cobra.Command, o *pipeline.Options, quiet, verbose bool) (err error) {
	if cmd.Flags().Changed("jobs") {
		if o.Jobs < 1 {
			return fault.At("--jobs", 0, "must be at least 1")
		}
		runtime.GOMAXPROCS(min(o.Jobs, runtime.GOMAXPROCS(0)))
	}
	console := newConsole(cmd.ErrOrStderr(), quiet, verbose)
	o.Log, o.Progress = console.log, console.progress
	if client, ok := cmd.ErrOrStderr().(*serve.Client); ok {
		o.Progress = client.Progress
	}
	o.Emucal, err = os.Executable()
	return err
}

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/cmd/emucal/internal/serve"
	"github.com/emucal/emucal/internal/fault"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve",
		Short:  "Answer the Python package on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A closed pipe then ends the work in good order, instead of killing the process.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			go endWithParent(os.Getppid(), cancel)
			return serve.Serve(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), runForClient)
		},
	}
}

// endWithParent cancels the work once the parent is gone, and soon ends the process anyway, which loses no finished work.
func endWithParent(parent int, cancel func()) {
	const poll, grace = 200 * time.Millisecond, time.Second
	for os.Getppid() == parent {
		time.Sleep(poll)
	}
	cancel()
	time.Sleep(grace)
	os.Exit(exitFailed)
}

// runForClient runs a command line in this process. A failed check is no error, since it shows in the result.
func runForClient(ctx context.Context, args []string, stdout io.Writer, client *serve.Client) error {
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(client)
	cmd, started, err := start(ctx, root)
	switch {
	case errors.Is(err, errCheckFailed):
		return nil
	case err != nil && !started:
		return fault.At(cmd.Name(), 0, "%v", err).WithFix("See `%s --help`.", cmd.CommandPath())
	}
	return err
}

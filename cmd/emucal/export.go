package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline/export"
	"github.com/emucal/emucal/pipeline/results"
)

var exportFormats = []string{"csv", "arrow", "getdist"}

type exportFlags struct{ format, table, system, out string }

func exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:     "export DIR",
		GroupID: groupResults,
		Short:   "Write the posterior draws for ArviZ, pandas or GetDist",
		Long: `Write the posterior draws, equally weighted: chain, draw, the parameters, then any
derived quantities. --table curves gives the bands of derived curves instead, and
--table predictive the data beside their prior and posterior predictions.`,
		Example: `  emucal export demo/results --format csv > draws.csv
  emucal export demo/results --format arrow --out draws.arrow
  emucal export demo/results --format getdist --out chains/demo
  emucal export demo/results --table curves`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(cmd.OutOrStdout()); err != nil {
				return err
			}
			folder, err := openResults(cmd, args[0])
			if err != nil {
				return err
			}
			return f.export(cmd.OutOrStdout(), folder)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", exportFormats[0], strings.Join(exportFormats, ", "))
	flags.StringVar(&f.table, "table", export.Tables[0], strings.Join(export.Tables, ", "))
	flags.StringVar(&f.system, "system", "", "the system of --table predictive, in a workflow with several")
	flags.StringVarP(&f.out, "out", "o", "", "the file to write (default standard output), or the root of GetDist's files (default DIR/getdist/chains)")
	choose(cmd, "format", exportFormats...)
	choose(cmd, "table", export.Tables...)
	return cmd
}

func (f exportFlags) check(stdout io.Writer) error {
	switch {
	case !slices.Contains(exportFormats, f.format):
		return fault.At("--format", 0, "there is no format %q", f.format).WithFix("The formats are %s.", strings.Join(exportFormats, ", "))
	case f.format == "getdist" && f.table != export.Tables[0]:
		return fault.At("--table", 0, "GetDist takes only draws")
	case f.format == "arrow" && f.out == "" && isTerminal(stdout):
		return fault.At("--format", 0, "Arrow is not text").WithFix("Add --out FILE.")
	}
	return nil
}

func (f exportFlags) export(stdout io.Writer, folder *results.Folder) error {
	if f.format == "getdist" {
		root, err := destination(folder, f.out, filepath.Join(results.GetDistFolder, "chains"))
		if err != nil {
			return err
		}
		paths, err := export.GetDist(folder, root)
		if err == nil {
			_, err = fmt.Fprintln(stdout, strings.Join(paths, "\n"))
		}
		return err
	}
	write, err := export.Table(folder, f.table, f.system, f.format)
	if err != nil {
		return err
	}
	if f.out == "" {
		return write(stdout)
	}
	file, err := os.Create(f.out)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/results"
)

func figuresCommand() *cobra.Command {
	var (
		export report.Export
		out    string
	)
	cmd := &cobra.Command{
		Use:     "figures DIR",
		GroupID: groupResults,
		Short:   "Save the report's figures, and its table as LaTeX",
		Long: `Save each figure of the report as a file of its own, and the table of results as
results.tex. The paths of the files are printed.`,
		Example: `  emucal figures demo/results --format pdf
  emucal figures demo/results --format png --figures corner --parameters rate,amplitude --out talk`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := openResults(cmd, args[0])
			if err == nil {
				out, err = destination(f, out, results.FiguresFolder)
			}
			if err != nil {
				return err
			}
			contents, err := report.Of(f)
			if err != nil {
				return err
			}
			files, err := contents.Files(cmd.Context(), export)
			if err != nil {
				return err
			}
			return saveFigures(cmd.OutOrStdout(), out, files)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&export.Format, "format", report.Formats[0], strings.Join(report.Formats, ", "))
	flags.IntVar(&export.DPI, "dpi", 300, "the resolution of png")
	flags.StringSliceVar(&export.Parameters, "parameters", nil, "the parameters of the corner plot, the chains' figures and the table, in order (default all)")
	flags.StringSliceVar(&export.Figures, "figures", nil, "the figures to save, such as corner,predictions (default all)")
	flags.StringVarP(&out, "out", "o", "", "the folder to write to (default DIR/figures)")
	choose(cmd, "format", report.Formats...)
	return cmd
}

// destination returns out, or else a place in the results folder, where nothing out of date may lie.
func destination(f *results.Folder, out, inside string) (string, error) {
	if out == "" && f.OutOfDate != "" {
		return "", fault.At(f.Dir(), 0, "files saved here would pass for current").WithFix("Run `emucal run` first, or save them elsewhere with --out.")
	}
	return cmp.Or(out, filepath.Join(f.Dir(), inside)), nil
}

// saveFigures writes the files into dir, and lists them.
func saveFigures(list io.Writer, dir string, files []report.File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		if err := store.WriteFile(path, f.Content); err != nil {
			return err
		}
		fmt.Fprintln(list, path)
	}
	return nil
}

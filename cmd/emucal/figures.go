package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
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
			results, err := openResults(args[0])
			if err != nil {
				return err
			}
			contents, err := results.Report()
			if err != nil {
				return err
			}
			files, err := contents.Files(cmd.Context(), export)
			if err != nil {
				return err
			}
			return saveFigures(cmd.OutOrStdout(), cmp.Or(out, filepath.Join(results.Dir(), "figures")), files)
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

// saveFigures writes the files into dir, and lists them.
func saveFigures(list io.Writer, dir string, files []report.File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		if _, err := store.WriteFile(path, func(w io.Writer) error { _, err := w.Write(f.Content); return err }); err != nil {
			return err
		}
		fmt.Fprintln(list, path)
	}
	return nil
}

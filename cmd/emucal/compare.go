package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/export"
	"github.com/emucal/emucal/pipeline/results"
)

func compareCommand() *cobra.Command {
	var (
		a       analysisFlags
		out     string
		figures = report.Export{DPI: 300}
	)
	cmd := a.attach(&cobra.Command{
		Use:   "compare DIR DIR...",
		Short: "Compare results: Bayes factors, shifts, model averages and overlaid figures",
		Long: `Print Bayes factors, the shifts between the posteriors, and averages of shared
quantities weighted by the evidence. Results on different data get only the shifts.
A page is saved, with figures of the posteriors and derived curves overlaid, and
the draws of the average.`,
		Example: "  emucal compare study/line study/parabola --format pdf --out paper",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			all := make([]*pipeline.Results, len(args))
			for i, dir := range args {
				if all[i], err = a.open(dir); err != nil {
					return err
				}
			}
			names := distinctNames(args)
			c, err := analysis.Compare(names, all)
			if err != nil {
				return err
			}
			contents, err := report.OfComparison(c, names, all)
			if err != nil {
				return err
			}
			files, err := contents.Files(cmd.Context(), figures)
			if err != nil {
				return err
			}
			page, err := contents.HTML()
			if err != nil {
				return err
			}
			if c.Refused != "" && a.asJSON {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning: Bayes factors are refused:", c.Refused)
			}
			if err := a.print(c, report.ComparisonTables(c), c.Findings); err != nil {
				return err
			}
			if out, err = destination(all[0], out, results.ComparisonFolder); err != nil {
				return err
			}
			return saveComparison(cmd, out, c, all, append(files, report.File{Name: report.ComparisonPage, Content: page}))
		},
	})
	flags := cmd.Flags()
	flags.StringVarP(&out, "out", "o", "", "the folder for the page, the figures and the draws (default comparison/ in the first DIR)")
	flags.StringVar(&figures.Format, "format", report.Formats[0], "of the figures: "+strings.Join(report.Formats, ", "))
	flags.StringSliceVar(&figures.Parameters, "parameters", nil, "the corner plot's parameters, in order (default all)")
	choose(cmd, "format", report.Formats...)
	return cmd
}

// saveComparison adds the draws of the average to the files, and removes those of an earlier comparison if there is none.
func saveComparison(cmd *cobra.Command, dir string, c *results.Comparison, all []*pipeline.Results, files []report.File) error {
	if c.Refused == "" {
		var draws bytes.Buffer
		if err := export.Mixture(&draws, all, c.Factors); err != nil {
			return err
		}
		files = append(files, report.File{Name: report.MixtureTable, Content: draws.Bytes()})
	} else if err := os.Remove(filepath.Join(dir, report.MixtureTable)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return saveFigures(cmd.ErrOrStderr(), dir, files)
}

// distinctNames shortens paths to their last folder, other than results/, if that tells them all apart.
func distinctNames(paths []string) []string {
	names, seen := make([]string, len(paths)), map[string]bool{}
	for i, path := range paths {
		if path = filepath.Clean(path); filepath.Base(path) == "results" && path != "results" {
			path = filepath.Dir(path)
		}
		if names[i] = filepath.Base(path); seen[names[i]] {
			return paths
		}
		seen[names[i]] = true
	}
	return names
}

package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/results"
)

func compareCommand() *cobra.Command {
	var (
		a      analysisFlags
		out    string
		corner = report.Export{DPI: 300, Figures: []string{"corner"}}
	)
	cmd := a.attach(&cobra.Command{
		Use:   "compare DIR DIR...",
		Short: "Compare results: Bayes factors, shifts, model averages and one corner plot",
		Long: `Print Bayes factors, the shifts between the posteriors, and averages of shared
quantities weighted by the evidence. Results on different data get only the shifts.
A page and a figure with the posteriors overlaid are saved.`,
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
			files, err := contents.Files(cmd.Context(), corner)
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
			return saveFigures(cmd.ErrOrStderr(), cmp.Or(out, filepath.Join(all[0].Dir(), results.ComparisonFolder)), append(files, report.File{Name: report.ComparisonPage, Content: page}))
		},
	})
	flags := cmd.Flags()
	flags.StringVarP(&out, "out", "o", "", "the folder for the page and the figure (default comparison/ in the first DIR)")
	flags.StringVar(&corner.Format, "format", report.Formats[0], "of the figure: "+strings.Join(report.Formats, ", "))
	flags.StringSliceVar(&corner.Parameters, "parameters", nil, "the figure's parameters, in order (default all)")
	choose(cmd, "format", report.Formats...)
	return cmd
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

package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/analysis"
	"github.com/emucal/emucal/pipeline/export"
	"github.com/emucal/emucal/pipeline/results"
)

// posteriorFlags are those of `predict --posterior`.
type posteriorFlags struct {
	asked, simulator, draws bool
	levels                  []float64
	above                   float64
}

func (p *posteriorFlags) attach(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&p.asked, "posterior", false, "predict rows, or every output, from the posterior")
	flags.BoolVar(&p.simulator, "simulator", false, "with --posterior: the simulator alone, without the discrepancy")
	flags.BoolVar(&p.draws, "draws", false, "with --posterior: print joint draws in place of bands")
	flags.Float64SliceVar(&p.levels, "level", nil, "with --posterior: add the ends of central intervals of these levels")
	flags.Float64Var(&p.above, "above", 0, "with --posterior: add the probability of a value above this one")
}

// check is given the command's arguments.
func (p *posteriorFlags) check(cmd *cobra.Command, args []string) error {
	for _, flag := range []string{"simulator", "draws", "level", "above"} {
		if cmd.Flags().Changed(flag) && !p.asked {
			return fault.At("--"+flag, 0, "applies only to predictions from the posterior").WithFix("Add --posterior.")
		} else if cmd.Flags().Changed(flag) && p.draws && (flag == "level" || flag == "above") {
			return fault.At("--"+flag, 0, "adds columns to bands, and --draws prints none")
		}
	}
	for _, level := range p.levels {
		if !(level > 0 && level < 1) {
			return fault.At("--level", 0, "must be between 0 and 1, such as 0.68")
		}
	}
	if !cmd.Flags().Changed("above") {
		p.above = math.NaN()
	}
	if !p.asked && len(args) < 2 {
		return fault.At("emucal predict", 0, "needs a table of points, or --posterior")
	}
	return nil
}

func (p *posteriorFlags) run(cmd *cobra.Command, args []string, system, format string) error {
	var o pipeline.Options
	if err := prepare(cmd, &o, false, false); err != nil {
		return err
	}
	f, err := openResults(cmd, args[0])
	if err != nil {
		return err
	}
	var rows results.Rows
	if len(args) > 1 {
		rows, err = analysis.ReadRows(f, args[1], system)
	} else {
		rows, err = analysis.EveryOutput(cmd.Context(), f, system, o)
	}
	if err != nil {
		return err
	}
	thresholds, err := export.Thresholds(rows, p.above)
	if err != nil {
		return err
	}
	prediction, err := analysis.Predict(cmd.Context(), f, rows, o)
	if err != nil {
		return err
	}
	draws := prediction.True
	if p.simulator {
		draws = prediction.Simulator
	}
	described := results.NewPredictions(rows.Rows, prediction, draws)
	for _, finding := range described.Findings() {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s\n", finding)
	}
	warnOfVerdict(cmd, f)
	if p.draws {
		return export.Write(cmd.OutOrStdout(), export.JointDraws(rows, prediction, draws), format)
	}
	return export.Write(cmd.OutOrStdout(), export.Bands(rows, described.Summaries, draws, export.Extras{Levels: p.levels, Thresholds: thresholds}), format)
}

// warnOfVerdict says so if what is printed rests on a calibration that has failed its checks.
func warnOfVerdict(cmd *cobra.Command, f *pipeline.Results) {
	if summary, err := f.Summary(); err == nil && summary.Verdict == calibrate.Fail && f.OutOfDate == "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning: the calibration's verdict is fail; `emucal summary` says why")
	}
}

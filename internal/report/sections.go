package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

// section is one heading of the page.
type section struct {
	ID, Title string
	Blocks    []*block
	suffix    string // of the figures that are added next
}

// block is a figure, a table, or a list of facts or findings.
type block struct {
	Heading  string
	Facts    []fact
	Table    *table
	Findings []calibrate.Finding

	kind    string // the figure's name in docs/report.md
	Name    string // of its file: the kind, with a suffix where there are several
	Caption string
	build   func() chart.Figure
	Picker  *picker // on the corner plot

	// The page fills these in.
	Picture template.HTML
	Cells   *chart.Cells
}

func (s *section) add(b *block) { s.Blocks = append(s.Blocks, b) }

func (s *section) figure(kind, caption string, build func() chart.Figure) {
	s.add(&block{kind: kind, Name: kind + s.suffix, Caption: caption, build: build})
}

// sections lists what the report has to show, in order. No figure is built yet.
// Figures with a panel per parameter show the given variables.
func (r *Report) sections(variables []*variable) []*section {
	all := []*section{
		r.resultsSection(variables),
		r.comparisonSection(),
		r.posteriorSection(variables),
		r.fitSection(),
		r.perSystem("data", "Data and predictions", r.dataBlocks),
		r.predictedSection(),
		r.derivedSection(),
		r.perSystem("emulator", "Emulator", emulatorBlocks),
		r.perSystem("design", "Design", r.designBlocks),
		r.wavesSection(),
		r.samplingSection(variables),
		r.closureSection(),
		r.sensitivitySection(),
	}
	return slices.DeleteFunc(all, func(s *section) bool { return len(s.Blocks) == 0 })
}

func mostConstrained(variables []*variable, limit int) []int {
	return highest(len(variables), limit, func(i int) float64 { return variables[i].constraint })
}

func (r *Report) resultsSection(variables []*variable) *section {
	s := &section{ID: "results", Title: "Results"}
	if len(variables) > 0 {
		s.add(&block{Table: r.resultsTable(variables)})
	}
	s.Blocks = append(s.Blocks, lists.Map(DependenceTables(&r.Summary), r.tableBlock)...)
	return s
}

func (r *Report) posteriorSection(all []*variable) *section {
	s := &section{ID: "posterior", Title: "Posterior"}
	if len(all) == 0 {
		return s
	}
	variables := lists.Pick(all, mostConstrained(all, maxVariables))
	corner := &block{kind: "corner", Name: "corner", Picker: newPicker(variables)}
	corner.build = func() (f chart.Figure) {
		f, corner.Picker.Layout = cornerFigure(r.posteriors, variables)
		return f
	}
	corner.Caption = "Posterior densities, corrected at the edges of the ranges. An axis spans the parameter's range unless the posterior fills only a small part of it."
	if len(r.posteriors) == 1 {
		corner.Caption += " Above each density stand the median and the central 90% interval."
	}
	corner.Caption += only(len(variables), len(all), "parameters, those that the data constrain most")
	s.add(corner)
	if len(variables) > 6 {
		s.figure("marginals", "The diagonal of the corner plot, enlarged.", func() chart.Figure { return marginalsFigure(r.posteriors, variables) })
	}
	return s
}

// perSystem gathers the blocks of each system under its name.
func (r *Report) perSystem(id, title string, fill func(*section, system)) *section {
	s := &section{ID: id, Title: title}
	for i, system := range r.systems {
		if len(r.systems) == 1 {
			fill(s, system)
			continue
		}
		first := len(s.Blocks)
		s.suffix = "-" + r.fileName(i)
		if fill(s, system); len(s.Blocks) > first {
			s.Blocks[first].Heading = system.Name
		}
	}
	return s
}

func (r *Report) dataBlocks(s *section, of system) {
	if of.Fit == nil {
		return
	}
	observables, all := of.Fit.Observables, inNamedParts(groupsOf(of.Fit))
	groups := worstGroups(all)
	caption := "The data, with errors of one standard deviation, against the predictions. A pull is the data minus the posterior prediction, " +
		"over the total standard deviation; those beyond 3 are marked. Correlated errors move neighbouring pulls together. " +
		"A group that the model does not describe is framed." +
		only(len(groups), len(all), "panels, those with the largest pulls")
	if slices.ContainsFunc(groups, func(g group) bool { return len(g.observables) > maxGroupPoints }) {
		caption += fmt.Sprintf(" Large groups are thinned to %d points.", maxGroupPoints)
	}
	styles := lists.Map(groups, func(g group) style { return r.styleOf(of.Name, g.observables[0].Group) })
	s.add(&block{Facts: fitFacts(of)})
	s.figure("predictions", caption, func() chart.Figure { return predictionsFigure(groups, styles, len(observables)) })
	discrepancyBlock(s, all)
	if len(observables) > maxNamedSlots {
		s.figure("pulls", "The pulls in the order of the data, and against a standard normal distribution (dashed).", func() chart.Figure { return pullsFigure(observables) })
		s.add(&block{Table: pullsTable(observables)})
	}
}

func (r *Report) derivedSection() *section {
	s := &section{ID: "derived", Title: "Derived curves"}
	if len(r.Curves) > 0 {
		s.figure("curves", "Functions of the parameters. Medians and intervals are taken point by point.", func() chart.Figure { return r.curvesFigure(r.Curves) })
	}
	if c := r.comparison; c != nil && len(c.Curves) > 0 {
		s.figure("curves", "Each model's interval, and that of their average, weighted by the evidence. The prior is the first model's.",
			func() chart.Figure { return r.comparedCurvesFigure(c.Curves) })
	}
	return s
}

func emulatorBlocks(s *section, of system) {
	if of.Emulator == nil {
		return
	}
	s.add(&block{Facts: emulatorFacts(of.Emulator)})
	e := of.validation
	if e.Truth == nil || e.Truth.IsEmpty() {
		return
	}
	s.figure("emulator-validation", "Predictions of runs that the emulator did not learn from, pooled over the observables. "+
		"If its errors are honest the residuals are standard normal; coverage below the diagonal means that it is overconfident.",
		func() chart.Figure { return validationFigure(e) })
	caption := "An error of 1 is no better than guessing the mean of the runs."
	if slices.ContainsFunc(e.Observables, func(o emulator.ObservableScore) bool { return math.IsNaN(o.NRMSE) }) {
		caption += " A score that is undefined, like the error of a constant, has no dot."
	}
	s.figure("emulator-scores", caption, func() chart.Figure { return scoresFigure(of) })
	worst := highest(len(e.Observables), 4, func(j int) float64 { return e.Observables[j].NRMSE })
	s.figure("emulator-observables", "Predictions with their 90% intervals, in the observables' own units."+only(len(worst), len(e.Observables), "observables, those emulated worst"),
		func() chart.Figure { return observablesFigure(e, worst) })
}

func (r *Report) designBlocks(s *section, of system) {
	if of.design != nil {
		caption := "Where the simulator ran. Failures that gather in one region mean that the emulator is guessing there."
		if of.design.RawMatrix().Rows > maxDesignRuns {
			caption += fmt.Sprintf(" At most %d runs of each kind are drawn.", maxDesignRuns)
		}
		s.figure("design", caption, func() chart.Figure { return designFigure(of) })
	}
	r.failuresBlock(s, of)
}

func (r *Report) wavesSection() *section {
	s := &section{ID: "waves", Title: "Adaptive waves"}
	if len(r.Waves) < 2 {
		return s
	}
	s.figure("waves", "Further runs gain little once the emulator's part is small and the posterior has stopped moving.", func() chart.Figure { return wavesFigure(r.Waves) })
	if followed := freeThroughout(r.Parameters, r.Waves); len(followed) > 0 {
		s.figure("waves-parameters", "Each parameter after each wave.", func() chart.Figure { return narrowingFigure(r.Waves, followed) })
	}
	return s
}

func (r *Report) samplingSection(all []*variable) *section {
	s := &section{ID: "sampling", Title: "Sampling"}
	if len(r.posteriors) != 1 || len(all) == 0 {
		return s
	}
	const shown = 20
	c := newChains(r.posteriors[0], lists.Pick(all, highest(len(all), shown, func(i int) float64 { return undefinedFirst(-all[i].ESS) })))
	rest := only(len(c.variables), len(all), "parameters, those with the fewest effective draws") + only(maxChains, c.Chains, "chains")
	s.add(&block{Facts: samplingFacts(r.Sampler)})
	s.figure("traces", "Traces, thinned; of one walker a chain, unless the walkers are very short. The chains should overlap, with no drift."+rest, c.traces)
	s.figure("ranks", "Ranks of each chain's draws among all draws. Chains that agree are all flat."+rest, c.ranks)
	if c.steps() >= 4 {
		s.figure("autocorrelation", "Autocorrelation of the kept draws. It should fall to zero within a small part of the chain's length."+rest, c.autocorrelations)
	}
	return s
}

// labels returns the labels of the named parameters.
func (r *Report) labels(names []string) []string {
	return lists.Map(names, func(name string) string {
		for _, posterior := range r.posteriors {
			if i := slices.IndexFunc(posterior.parameters, func(p parameter) bool { return p.Name == name }); i >= 0 {
				return labelOf(posterior.parameters[i].Summary)
			}
		}
		return label.Literal(name)
	})
}

func (r *Report) comparisonSection() *section {
	s := &section{ID: "comparison", Title: "Differences"}
	if r.comparison != nil {
		s.Blocks = lists.Map(ComparisonTables(r.comparison), r.tableBlock)
	}
	return s
}

func (r *Report) fitSection() *section {
	s := &section{ID: "fit", Title: "Best fit"}
	if r.Fit == nil {
		return s
	}
	if s.Blocks = lists.Map(FitTables(r.Fit), r.tableBlock); len(r.Fit.Findings) > 0 {
		s.add(&block{Findings: r.Fit.Findings})
	}
	return s
}

func (r *Report) closureSection() *section {
	s := &section{ID: "closure", Title: "Closure"}
	if r.Closure == nil {
		return s
	}
	for i, c := range r.Closure.Suites {
		labels := r.labels(c.Parameters)
		if i > 0 {
			s.suffix = fmt.Sprint("-", i+1)
		}
		scores := r.tableBlock(ClosureTable(c))
		scores.Heading = scores.Table.Caption
		scores.Table.Caption = "Intervals that held the truth; bias and scatter in posterior widths"
		s.add(scores)
		s.figure("closure-coverage", "How often a central interval held the true value, in calibrations to simulated data. Below the diagonal, intervals are too narrow.",
			func() chart.Figure { return closureCoverageFigure(c, labels) })
		s.figure("closure-ranks", "Ranks of the true values within their posteriors. A U shape means posteriors that are too narrow, a hump too wide, a slope biased.",
			func() chart.Figure { return closureRanksFigure(c, labels) })
	}
	return s
}

func (r *Report) sensitivitySection() *section {
	s := &section{ID: "sensitivity", Title: "Sensitivity"}
	if sobol := r.Sobol; sobol != nil {
		labels := r.labels(sobol.Parameters)
		rest := only(maxHeatColumns, len(sobol.Indices)/len(labels), "observables, evenly spaced")
		s.figure("sobol-total", "Total Sobol indices: the share of each observable's variance over the prior in which a parameter has a part."+rest,
			func() chart.Figure {
				return sobolFigure(sobol, labels, "total index", func(i sensitivity.Index) float64 { return i.Total })
			})
		s.figure("sobol-first", "First-order Sobol indices: the share that a parameter explains alone."+rest,
			func() chart.Figure {
				return sobolFigure(sobol, labels, "first-order index", func(i sensitivity.Index) float64 { return i.First })
			})
	}
	if c := r.Constraints; c != nil {
		labels := r.labels(c.Parameters)
		s.figure("information", "Information gained from prior to posterior. One bit is worth halving the parameter's range.",
			func() chart.Figure { return informationFigure(c.Information, labels) })
		if c.Groups != nil {
			s.figure("information-groups", "Information lost when one group of data is left out."+only(maxHeatColumns, len(c.Groups), "groups, evenly spaced"),
				func() chart.Figure { return groupInformationFigure(c.Groups, labels) })
			s.add(r.tableBlock(groupsTable(c)))
		}
	}
	return s
}

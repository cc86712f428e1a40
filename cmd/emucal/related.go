package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// printSplit suggests how to divide a budget, in main runs, between a system's simulator and its
// relatives. A budget of 0 stands for what the designs cost as they are.
func printSplit(w io.Writer, s *workflow.System, found []pipeline.Inspection, budget float64) {
	var (
		costs []float64
		names []string
	)
	if !s.Designed() {
		return
	}
	planned := float64(s.Design.Points.Total() + s.Design.Adaptive.Total())
	for _, r := range found {
		if slices.Contains(s.Relatives, r.System) && r.System.Designed() && r.Cost > 0 {
			costs, names = append(costs, r.Cost), append(names, r.System.Relation.Name)
			planned += r.Cost * float64(r.System.Design.Points.Total())
		}
	}
	if costs == nil {
		return
	}
	if budget == 0 {
		budget = planned
	}
	runs := adaptive.Split(budget, costs)
	parts := []string{fmt.Sprint(runs[0], " of the main simulator")}
	for i, name := range names {
		parts = append(parts, fmt.Sprintf("%d of %s, at %.2g of the cost", runs[1+i], name, costs[i]))
	}
	printWrapped(w, "Budget: ", fmt.Sprintf("for the cost of %.3g main runs, try these points: %s. Adaptive waves find the split themselves.", budget, strings.Join(parts, "; ")))
}

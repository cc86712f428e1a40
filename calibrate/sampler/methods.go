package sampler

import "slices"

// A method is one line of the table.
type method struct {
	name  string
	start func() algorithm
	// limit is the most parameters that it can handle, for the reason why; 0 for any.
	limit int
	why   string
}

var methods = []method{
	{name: "auto", start: chains(autoRecipe)},
	{name: "nuts", start: chains(nutsRecipe)},
	{name: "hmc", start: chains(hmcRecipe)},
	{name: "metropolis", start: chains(metropolisRecipe)},
	{name: "ensemble", start: chains(ensembleRecipe)},
	{name: "tempering", start: func() algorithm { return &tempering{} }},
	{name: "slice", start: chains(sliceRecipe)},
	{name: "smc", start: chains(smcRecipe)},
	{name: "nested", start: func() algorithm { return &nested{} }},
	{"grid", func() algorithm { return &grid{} }, 5, "even 15 points along each would take over ten million evaluations"},
	{"importance", func() algorithm { return &importance{} }, 12, "the weights' variance grows exponentially with their number"},
	{"rejection", func() algorithm { return &rejection{} }, 8, "the share of the prior's draws that it accepts falls exponentially with their number"},
	{name: "laplace", start: func() algorithm { return &laplace{} }},
	{name: "variational", start: func() algorithm { return &laplace{refinements: variationalSteps} }},
	{name: "abc", start: func() algorithm { return &abc{} }},
}

// Methods returns the names of the methods, the default first.
func Methods() []string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	return names
}

func lookup(name string) method { return methods[slices.Index(Methods(), name)] }

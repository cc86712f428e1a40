package builtin

import (
	"maps"
	"slices"

	"github.com/emucal/emucal/plugins"
	"github.com/emucal/emucal/plugins/builtin/heavyion"
)

var models = map[string]func() plugins.Model{
	"linear":               linear,
	"heavy-ion":            heavyion.Model,
	"heavy-ion-few-events": heavyion.FewEvents,
	"heat-pulse":           heatPulse,
}

// Lookup returns the bundled simulator of that name.
func Lookup(name string) (plugins.Model, bool) {
	model, ok := models[name]
	if !ok {
		return plugins.Model{}, false
	}
	return model(), true
}

// Names lists the bundled simulators.
func Names() []string { return slices.Sorted(maps.Keys(models)) }

package simulator

import (
	"cmp"
	"context"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/plugins"
	"github.com/emucal/emucal/plugins/builtin"
)

// Builtin returns the bundled model of that name.
func Builtin(name string) (plugins.Model, error) {
	model, ok := builtin.Lookup(name)
	if !ok {
		return model, fault.Setting("simulator.builtin", "there is no bundled simulator %q", name).
			WithFix("Choose one of %s.", strings.Join(builtin.Names(), ", "))
	}
	return model, nil
}

func openBuiltin(ctx context.Context, config Config, setup Setup) (Simulator, error) {
	const key = "simulator.builtin"
	model, err := Builtin(config.Builtin)
	if err != nil {
		return nil, err
	}
	if setup.Emucal != "" {
		return startPlugins(ctx, key, []string{setup.Emucal, "plugin", config.Builtin}, config, setup)
	}
	return inProcess{model, config, setup}, checkParameters(key, model.Parameters, setup)
}

func checkParameters(key string, wanted []string, setup Setup) error {
	if name, ok := firstAbsent(wanted, setup.Parameters); ok {
		return fault.Setting(key, "needs the parameter %q, which the workflow lacks", name).
			WithFix("Its parameters are %s.", strings.Join(wanted, ", "))
	}
	return nil
}

// inProcess calls a model directly, for programs that are not emucal and so
// cannot start themselves as a plugin.
type inProcess struct {
	model  plugins.Model
	config Config
	setup  Setup
}

func (p inProcess) Observables() []string { return p.model.Observables }

func (p inProcess) curveNames() []string { return p.model.Curves }

func (p inProcess) Run(ctx context.Context, point []float64, seed uint64) (Output, error) {
	ctx, cancel := p.config.limited(ctx)
	defer cancel()
	result, err := p.model.Call(ctx, p.setup.named(point), seed)
	if err != nil {
		return Output{}, cmp.Or(context.Cause(ctx), error(failuref("%v", err)))
	}
	output := Output{Names: p.model.Observables, Values: result.Values, Errors: result.Errors, Curves: result.Curves}
	return output, output.check()
}

func (inProcess) Close() error { return nil }

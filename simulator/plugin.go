package simulator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/plugins/protocol"
)

// pluginPool is a simulator served by processes that each make one run at a time.
type pluginPool struct {
	pool[*pluginProcess]
	argv        []string
	config      Config
	setup       Setup
	observables []string
	curves      []string
}

func openPlugin(ctx context.Context, config Config, setup Setup) (Simulator, error) {
	const key = "simulator.plugin"
	path, err := findProgram(key, config.Plugin, setup.Dir)
	if err != nil {
		return nil, err
	}
	argv := slices.Clone(config.Plugin)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "{workflow}", setup.Dir)
	}
	argv[0] = path
	return startPlugins(ctx, key, argv, config, setup)
}

func startPlugins(ctx context.Context, key string, argv []string, config Config, setup Setup) (Simulator, error) {
	p := &pluginPool{argv: argv, config: config, setup: setup}
	first, err := startPlugin(ctx, argv, setup.Dir)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), error(fault.Setting(key, "%v", err)))
	}
	p.put(first)
	description, err := first.Describe(ctx, &protocol.DescribeRequest{})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), error(fault.Setting(key, "the plugin does not describe itself: %v%s", err, first.printed())))
	} else {
		err = checkParameters(key, description.GetParameters(), setup)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.observables, p.curves = description.GetObservables(), description.GetCurves()
	return p, nil
}

func (p *pluginPool) Observables() []string { return p.observables }

func (p *pluginPool) curveNames() []string { return p.curves }

// takeLiving replaces a process that died while idle, which is no run's fault.
func (p *pluginPool) takeLiving(ctx context.Context) (*pluginProcess, error) {
	start := func() (*pluginProcess, error) { return startPlugin(ctx, p.argv, p.setup.Dir) }
	process, err := p.take(start)
	if err != nil {
		return nil, err
	}
	select {
	case <-process.exited:
		process.kill()
		return start()
	default:
		return process, nil
	}
}

func (p *pluginPool) Run(ctx context.Context, point []float64, seed uint64) (Output, error) {
	process, err := p.takeLiving(ctx)
	if err != nil {
		return Output{}, err
	}
	ctx, cancel := p.config.limited(ctx)
	defer cancel()
	process.clearLog()
	reply, err := process.Run(ctx, &protocol.RunRequest{Parameters: p.setup.named(point), Seed: seed})
	if err != nil {
		// It crashed or hangs. The next run gets a new process.
		defer process.kill()
		failure := &Failure{Reason: "the plugin " + process.fate(ctx, err), Killed: true}
		return Output{Log: process.log()}, cmp.Or(context.Cause(ctx), error(failure))
	}
	defer p.put(process)
	output := Output{Names: reply.GetObservables(), Values: reply.GetValues(), Errors: reply.GetErrors(), Log: process.log()}
	if reply.GetFailure() != "" {
		reason, details, _ := strings.Cut(reply.GetFailure(), "\n")
		return Output{Log: output.Log + details}, failuref("%s", reason)
	}
	if output.Names == nil && output.Values != nil {
		output.Names = p.observables
	}
	for _, c := range reply.GetCurves() {
		output.Curves = append(output.Curves, Curve{Name: c.GetName(), X: c.GetX(), Values: c.GetValues(), Errors: c.GetErrors()})
	}
	return output, output.check()
}

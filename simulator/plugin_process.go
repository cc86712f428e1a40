package simulator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"

	"github.com/emucal/emucal/plugins/protocol"
	"github.com/emucal/emucal/simulator/internal/process"
)

// pluginStartLimit allows for Python's imports from a cluster's busy file system.
const pluginStartLimit = 5 * time.Minute

// handshakeLine is go-plugin's "1|1|unix|/path|grpc", wherever a line's end has it.
var handshakeLine = regexp.MustCompile(`\d\|\d+\|(?:unix|tcp)\|[^|\n]+\|\w+[^\n]*\n`)

// pluginProcess is one running plugin. It is also go-plugin's runner: the
// library's own leaves processes behind when the host is killed, drops what the
// plugin prints, and takes a banner for a broken handshake.
type pluginProcess struct {
	protocol.SimulatorClient
	client    *plugin.Client
	group     *process.Group
	cmd       *exec.Cmd
	output    *os.File // all that it prints
	handshake string
	exited    chan struct{}
}

func startPlugin(ctx context.Context, argv []string, dir string) (*pluginProcess, error) {
	group, err := process.NewSocketGroup()
	if err != nil {
		return nil, err
	}
	p := &pluginProcess{group: group, exited: make(chan struct{})}
	if p.output, err = os.OpenFile(filepath.Join(group.Dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		group.Close()
		return nil, err
	}
	p.cmd = &exec.Cmd{Path: argv[0], Args: argv, Dir: dir, Stdout: p.output, Stderr: p.output}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  protocol.Handshake,
		Plugins:          protocol.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: group.Dir},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       p.output,
		SyncStderr:       p.output,
		RunnerFunc: func(_ hclog.Logger, prepared *exec.Cmd, _ string) (runner.Runner, error) {
			p.cmd.Env = prepared.Env
			return pluginRunner{p}, p.launch(ctx)
		},
	})
	if err := p.connect(); err != nil {
		defer p.kill()
		return nil, fmt.Errorf("the plugin did not start: %w%s", err, p.printed())
	}
	return p, nil
}

func (p *pluginProcess) connect() error {
	connection, err := p.client.Client()
	if err != nil {
		return err
	}
	service, err := connection.Dispense(protocol.Name)
	p.SimulatorClient, _ = service.(protocol.SimulatorClient)
	return err
}

// launch starts the process and waits until it has printed its handshake.
func (p *pluginProcess) launch(ctx context.Context) error {
	if err := p.group.Start(p.cmd); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // fate reads the status
		close(p.exited)
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, pluginStartLimit, fmt.Errorf("it gave no handshake in %v", pluginStartLimit))
	defer cancel()
	for {
		if p.handshake = handshakeLine.FindString(p.log()); p.handshake != "" {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.exited:
			return errors.New("it ended with " + p.cmd.ProcessState.String() + " before its handshake")
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// fate says what became of a plugin whose call ended in err.
func (p *pluginProcess) fate(ctx context.Context, err error) string {
	select {
	case <-p.exited:
		return "ended with " + p.cmd.ProcessState.String()
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	return "gave no answer: " + err.Error()
}

func (p *pluginProcess) log() string { return process.ReadLog(p.output.Name()) }

func (p *pluginProcess) clearLog() { _ = p.output.Truncate(0) } // at worst a log holds earlier runs too

func (p *pluginProcess) printed() string { return process.Printed(p.log()) }

// Close asks the plugin to end, and kills it and its children if it does not.
func (p *pluginProcess) Close() {
	p.client.Kill()
	p.group.Close()
	_ = p.output.Close()
}

func (p *pluginProcess) kill() {
	_ = pluginRunner{p}.Kill(context.Background())
	p.Close()
}

// pluginRunner shows go-plugin a process that is already running.
type pluginRunner struct{ p *pluginProcess }

func (pluginRunner) Start(context.Context) error     { return nil }
func (pluginRunner) Diagnose(context.Context) string { return "" }
func (r pluginRunner) Name() string                  { return r.p.cmd.Path }
func (r pluginRunner) ID() string                    { return strconv.Itoa(r.p.cmd.Process.Pid) }
func (r pluginRunner) Stdout() io.ReadCloser         { return io.NopCloser(strings.NewReader(r.p.handshake)) }
func (pluginRunner) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }

func (r pluginRunner) Wait(context.Context) error {
	<-r.p.exited
	return nil
}

func (r pluginRunner) Kill(context.Context) error {
	if r.p.cmd.Process != nil {
		_ = r.p.cmd.Process.Kill() // it may be dead already, or have left the group
	}
	r.p.group.Close()
	return nil
}

func (pluginRunner) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (pluginRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

package simulator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/numpy"
	"github.com/emucal/emucal/simulator/internal/extract"
	"github.com/emucal/emucal/simulator/internal/process"
)

// program is a simulator that is started anew, in a fresh folder, for each run.
// The adapters built on it differ in the files that they write and read.
type program struct {
	pool[*process.Group]
	config      Config
	arguments   []template
	path        string
	inputs      inputs
	observables []string
	env         []string // added to the program's environment
	hint        string   // on what may have made the program fail

	// parametersFile is written from parameters before each run.
	parametersFile string
	parameters     func(point []float64, seed uint64) ([]byte, error)
	// results are the files that read needs.
	results []string
	read    func(files runFiles) (Output, error)
	// ignoreStatus leaves it to the results to say whether a run failed.
	ignoreStatus bool
}

// runFiles are the paths of one run's folder and of what it printed.
type runFiles struct{ dir, stdout, stderr string }

// text returns what the run left in a file of its folder, or in [stdout].
func (f runFiles) text(name string) (string, error) {
	path := filepath.Join(f.dir, name)
	if name == stdout {
		path = f.stdout
	}
	raw, _, err := readBounded(path)
	if err != nil {
		return "", failuref("it left no readable %s: %v", name, err)
	}
	if text := string(raw); numpy.Is(text) {
		return text, nil
	}
	return extract.Text(raw), nil
}

func newProgram(key string, argv []string, config Config, setup Setup) (*program, error) {
	p := &program{config: config}
	err := config.findBraces(setup).checkSpelling()
	if err != nil {
		return nil, err
	}
	if len(argv) > 0 && strings.HasPrefix(argv[0], "./") && slices.Contains(config.inputNames(), filepath.Clean(argv[0])) {
		p.path = argv[0] // the one in the run's folder
	} else if p.path, err = findProgram(key, argv, setup.Dir); err != nil {
		return nil, err
	}
	if p.inputs, err = readInputs(config, setup); err != nil {
		return nil, err
	}
	for i, argument := range argv {
		p.arguments = append(p.arguments, parseTemplate(argument, setup))
		if i > 0 && p.hint == "" && filepath.IsLocal(argument) && isFile(filepath.Join(setup.Dir, argument)) &&
			!slices.Contains(config.inputNames(), filepath.Clean(argument)) {
			p.hint = fmt.Sprintf(" (it runs in a fresh folder: write {workflow}/%s for the file beside the workflow)", argument)
		}
	}
	return p, nil
}

func (p *program) Observables() []string { return p.observables }

func (p *program) Run(ctx context.Context, point []float64, seed uint64) (Output, error) {
	group, err := p.take(process.NewGroup)
	if err != nil {
		return Output{}, err
	}
	output, err := p.runIn(ctx, group, point, seed)
	if full := checkRoom(group.Dir); full != nil {
		err = full
	}
	if err != nil {
		group.Close() // and with it whatever the run left behind
	} else {
		p.put(group)
	}
	return output, err
}

// checkRoom keeps a full disk from passing for a failed run or, worse, a number
// that was cut short for a result.
func checkRoom(dir string) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail == 0 {
		return fmt.Errorf("the disk with %s, where runs happen, is full; make room or set TMPDIR, and run again", filepath.Dir(dir))
	}
	return nil
}

func (p *program) runIn(ctx context.Context, group *process.Group, point []float64, seed uint64) (output Output, err error) {
	dir, err := os.MkdirTemp(group.Dir, "run")
	if err != nil {
		return output, err
	}
	files := runFiles{dir: dir, stdout: dir + ".stdout", stderr: dir + ".stderr"}
	defer func() {
		output.Log = process.ReadLog(files.stdout) + process.ReadLog(files.stderr)
		if checkRoom(dir) == nil { // or else Run must still find it full
			_, _, _ = os.RemoveAll(dir), os.Remove(files.stdout), os.Remove(files.stderr) // the rest goes with the group
		}
	}()
	if err := p.stage(dir, point, seed); err != nil {
		return output, fmt.Errorf("writing a run's input files: %w", err)
	}
	ctx, cancel := p.config.limited(ctx)
	defer cancel()
	err = p.execute(ctx, group, files, point, seed)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return output, context.Cause(ctx)
	case err != nil && !exited:
		return output, fmt.Errorf("starting the simulator: %w", err)
	case exited && (!p.ignoreStatus || killed(exit)):
		return output, &Failure{Reason: "it ended with " + exit.String() + p.hint, Killed: killed(exit)}
	}
	if output, err = p.read(files); err == nil {
		err = output.check()
	}
	if failure, ok := errors.AsType[*Failure](err); ok && exited {
		failure.Reason += ", and ended with " + exit.String() + p.hint
	}
	return output, err
}

// killed reports whether a signal ended the program or, as a shell tells it, the
// program's child.
func killed(exit *exec.ExitError) bool {
	const shellSignalBase = 128
	return !exit.Exited() || exit.ExitCode() > shellSignalBase
}

func (p *program) stage(dir string, point []float64, seed uint64) error {
	parameters, err := p.parameters(point, seed)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, p.parametersFile), parameters, 0o666); err != nil {
		return err
	}
	if err := p.inputs.write(dir, point, seed); err != nil {
		return err
	}
	// A result among the copied files is that of some earlier run.
	for _, name := range p.results {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (p *program) execute(ctx context.Context, group *process.Group, files runFiles, point []float64, seed uint64) error {
	cmd := &exec.Cmd{Path: p.path, Args: []string{p.path}, Dir: files.dir}
	for _, argument := range p.arguments[1:] {
		cmd.Args = append(cmd.Args, argument.fill(point, seed))
	}
	cmd.Env = append(append(cmd.Environ(), p.env...), fmt.Sprint("EMUCAL_SEED=", seed))
	// With files in place of pipes, nothing is copied while the program runs, and a
	// child that it leaves behind cannot hold up the run's end.
	stdout, err := os.Create(files.stdout)
	if err != nil {
		return err
	}
	defer stdout.Close()
	stderr, err := os.Create(files.stderr)
	if err != nil {
		return err
	}
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if p.config.Stdin != "" {
		stdin, err := os.Open(filepath.Join(files.dir, p.config.Stdin))
		if err != nil {
			return err
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	err = group.Run(ctx, cmd)
	if errors.Is(err, syscall.ENOEXEC) {
		return fault.Setting("simulator", "%s is not a program for this machine", p.path).WithFix("If it is a script, start it with a #! line.")
	} else if errors.Is(err, syscall.ENOENT) && isFile(resolve(files.dir, p.path)) {
		return fault.Setting("simulator", "the interpreter or loader that %s asks for does not exist", p.path).
			WithFix("If it is a script, check its #! line, and save it with Unix line ends.")
	}
	return err
}

package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator"
)

// defaultFolder is the results folder beside a workflow file.
const defaultFolder = "results"

// The files of a results folder. Those of a named system have its name before
// the extension, as in design.pbpb.arrow.
const (
	workflowFile   = "workflow-used.yaml"
	parametersFile = "parameters.arrow"
	designFile     = "design.arrow"
	runsFile       = "runs.arrow"
	errorsFile     = "errors.arrow"
	transformsFile = "transforms.arrow"
	reductionFile  = "reduction.arrow"
	emulatorFile   = "emulator.arrow"
	validationFile = "validation.arrow"
	scoresFile     = "emulator.json"
	dataFile       = "data.arrow"
	covarianceFile = "covariance.arrow"
	posteriorFile  = "posterior.arrow"
	predictiveFile = "predictive.arrow"
	derivedFile    = "derived.arrow"
	curvesFile     = "curves.arrow"
	checksFile     = "checks.json"
	reportFile     = "report.html"
	checkpointFile = "calibrate.checkpoint"
	logFile        = "log.jsonl"

	// heldOut goes before the names of the design, runs and errors of validation runs.
	heldOut = "validation_"
)

// Results is a results folder. It needs none of the workflow's input files, but
// for the simulator itself under `emulator: none`. It is not safe for concurrent use.
type Results struct {
	// Workflow is the one that was last run, whatever has been edited since.
	Workflow *workflow.Workflow
	Systems  []*System
	// Emucal is as in [Options].
	Emucal string

	folder *store.Folder
	latest latest
	draws  *Draws // once loaded
}

// System gives access to the results of one of a workflow's systems.
type System struct {
	*workflow.System
	results *Results

	// Each is loaded when first needed.
	measurements *table.Measurements
	covariance   *mat.Dense
	data         *calibrate.Data
	model        *emulator.Model
	called       *simulator.Direct
	imported     map[string]*table.Runs // by the prefix of their files
}

// latest describes the most recent run.
type latest struct {
	// Workflow is the workflow file's path from the results folder.
	Workflow string `json:"workflow"`
	// Steps are those whose files belong to that workflow. The files of any other
	// step are left from an earlier one, and are not read.
	Steps []stepState `json:"steps"`
}

type stepState struct {
	Name   string `json:"name"`
	Cached bool   `json:"cached"`
}

func newResults(w *workflow.Workflow, folder *store.Folder, l latest) *Results {
	r := &Results{Workflow: w, folder: folder, latest: l}
	for _, s := range w.AllSystems() {
		r.Systems = append(r.Systems, &System{System: s, results: r, imported: map[string]*table.Runs{}})
	}
	return r
}

// openFolder opens the results folder dir, or that of the workflow at that path.
func openFolder(dir string) (*store.Folder, error) {
	beside := filepath.Join(dir, defaultFolder)
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir, beside = filepath.Dir(dir), filepath.Join(filepath.Dir(dir), defaultFolder)
	}
	folder, err := store.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		folder, err = store.Open(beside)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.At(dir, 0, "there are no results here").WithFix("Run `emucal run` first, or give the folder that it wrote.")
	}
	return folder, adviseRebuild(err)
}

// Open reopens a results folder. The folder of a workflow stands for results/ in it.
func Open(dir string) (*Results, error) {
	folder, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	var l latest
	if err := json.Unmarshal(folder.Manifest.Latest, &l); err != nil {
		return nil, adviseRebuild(fmt.Errorf("%s is %w", store.ManifestName, store.ErrDamaged))
	}
	text, err := folder.Read(workflowFile)
	if err == nil {
		err = folder.Check(parametersFile)
	}
	if err != nil {
		return nil, adviseRebuild(err)
	}
	w, err := workflow.Parse(text, filepath.Join(folder.Dir, l.Workflow), folder.Path(parametersFile))
	if err != nil {
		return nil, err
	}
	return newResults(w, folder, l), nil
}

func adviseRebuild(err error) error {
	if errors.Is(err, store.ErrDamaged) {
		return fmt.Errorf("%w\n  `emucal run` rebuilds it, and repeats no finished simulator run", err)
	}
	return err
}

// Dir returns the path of the results folder.
func (r *Results) Dir() string { return r.folder.Dir }

// ReportPath returns the path of the report, and whether it is up to date.
func (r *Results) ReportPath() (string, bool) { return r.folder.Path(reportFile), r.has(reportFile) }

// System returns the system of that name, or the only one if name is empty.
func (r *Results) System(name string) (*System, error) {
	var names []string
	for _, s := range r.Systems {
		if s.Name == name || (name == "" && len(r.Systems) == 1) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	if names[0] == "" {
		return nil, fault.At(r.Dir(), 0, "the workflow has no `systems:`")
	}
	return nil, fault.At(r.Dir(), 0, "choose one of the systems %s", strings.Join(names, ", ")).WithFix("Add --system NAME.")
}

// has reports whether a current step made the file.
func (r *Results) has(name string) bool {
	return r.analysed(name) || slices.ContainsFunc(r.latest.Steps, func(s stepState) bool {
		_, made := r.folder.Manifest.Steps[s.Name].Artifacts[name]
		return made
	})
}

func (r *Results) read(name string) ([]byte, error) {
	if !r.has(name) {
		return nil, fault.At(r.Dir(), 0, "the latest run did not get as far as %s", name).WithFix("`emucal run` without --until finishes it.")
	}
	data, err := r.folder.Read(name)
	return data, adviseRebuild(err)
}

func (r *Results) readTable(name string) (store.Table, error) {
	data, err := r.read(name)
	if err != nil {
		return store.Table{}, err
	}
	return store.Decode(data)
}

func (r *Results) readJSON(name string, dst any) error {
	data, err := r.read(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, dst)
}

// file returns the name of this system's own copy of a file.
func (s *System) file(name string) string {
	if s.Name == "" {
		return name
	}
	extension := filepath.Ext(name)
	return strings.TrimSuffix(name, extension) + "." + s.Name + extension
}

func (s *System) files(names ...string) []string {
	for i, name := range names {
		names[i] = s.file(name)
	}
	return names
}

// step returns the name of this system's own copy of a step.
func (s *System) step(name string) string {
	return strings.TrimSuffix(name+"@"+s.Name, "@")
}

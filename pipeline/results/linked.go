package results

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// The files of a prior that is an earlier posterior.
var (
	PriorFile       = store.TableCodec("prior.arrow", drawsTable, decodeDraws).WithCache()
	PriorChecksFile = store.JSONCodec[PriorChecks]("prior.json")
)

// PriorChecks describes the draws in [PriorFile].
type PriorChecks struct {
	// Nuisances are those of the earlier data, under the names that they have here.
	Nuisances []calibrate.Parameter `json:"nuisances"`
	Findings  []calibrate.Finding   `json:"findings"`
}

// CopyOf names the folder, within a results folder, that holds a copy of the results that a link names.
func CopyOf(link workflow.Link) string {
	return path.Join("from", strings.TrimSuffix(link.Section+"."+link.System, "."))
}

// Linked returns this folder's copy of the results that a link names.
func (f *Folder) Linked(link workflow.Link) (*Folder, error) {
	if f.linked[link] == nil {
		folder, err := store.Open(f.store.Path(CopyOf(link)))
		if err != nil {
			return nil, AdviseRebuild(fmt.Errorf("%s is %w: %v", f.store.Path(CopyOf(link)), store.ErrDamaged, err)) //nolint:errorlint // the cause is only shown
		}
		copied, err := Load(folder)
		if err != nil {
			return nil, err
		}
		f.linked[link] = copied
	}
	return f.linked[link], nil
}

func (f *Folder) linkedWorkflow(link workflow.Link) (*workflow.Workflow, error) {
	copied, err := f.Linked(link)
	if err != nil {
		return nil, err
	}
	return copied.Workflow, nil
}

// EachFile visits the files that make a copy of the results: all but the report and the simulator's journal.
func (f *Folder) EachFile(visit func(name string, content []byte, mode fs.FileMode)) error {
	for _, name := range f.store.Artifacts() {
		if !f.Has(name) || name == ReportFile.Name || !filepath.IsLocal(name) {
			continue
		}
		content, err := f.store.Read(name)
		if err != nil {
			return fmt.Errorf("%s: %w", f.Dir(), err)
		}
		info, err := os.Stat(f.store.Path(name))
		if err != nil {
			return err
		}
		visit(name, content, 0o600|info.Mode()&0o066) // a workflow may hold credentials
	}
	manifest, err := os.ReadFile(f.store.Path(store.ManifestName))
	visit(store.ManifestName, manifest, 0o666)
	return err
}

// EmulatorFiles lists the files of a system's runs and emulator, by the names that they have without a system.
func (f *Folder) EmulatorFiles(s *workflow.System) (files []Checksum) {
	for _, step := range f.store.Manifest.Latest.Steps {
		if stage := StageOf(step.Name); stage < 0 || stage > StageOf("validate") {
			continue
		}
		for name, artifact := range f.store.Manifest.Steps[step.Name].Artifacts {
			extension := path.Ext(name)
			stem, own := strings.CutSuffix(name, strings.TrimSuffix("."+s.Name, ".")+extension)
			if own && stem+extension != WavesFile.Name {
				files = append(files, Checksum{stem + extension, artifact.SHA256})
			}
		}
	}
	slices.SortFunc(files, func(a, b Checksum) int { return strings.Compare(a.Name, b.Name) })
	return files
}

// earlierFindings returns the warnings and failures of the analysis whose posterior is the prior, and
// those of the chain itself, given the fits to the new data.
func (f *Folder) earlierFindings(fits []calibrate.Fit) ([]calibrate.Finding, error) {
	link, chained := f.Workflow.PriorLink()
	if !chained || !f.Has(PriorChecksFile.Name) {
		return nil, nil
	}
	earlier, err := f.Linked(link)
	if err != nil {
		return nil, err
	}
	summary, err := earlier.Summary()
	if err != nil {
		return nil, err
	}
	c, err := Read(f, PriorChecksFile)
	files := f.Checksums()
	for _, fit := range fits {
		own, emulated := f.store.Artifact(EmulatorFile.Of(fit.System).Name)
		if emulated && slices.ContainsFunc(files, func(file Checksum) bool {
			return file.SHA256 == own.SHA256 && strings.HasPrefix(file.Name, CopyOf(link))
		}) {
			c.Findings = append(c.Findings, check.SameEmulator(fit.System, fit.EmulatorShare)...)
		}
	}
	return append(check.Carried(calibrate.EarlierAnalysis, summary.Findings), c.Findings...), err
}

package pipeline

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/internal/cache"
	"github.com/emucal/emucal/pipeline/internal/simulation"
	"github.com/emucal/emucal/pipeline/internal/waves"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/simulator/campaign"
)

// FileCheck is what [Verify] found of one file.
type FileCheck struct {
	Name string
	// Err is nil if the file is intact.
	Err error
}

// Verify checks every file of a results folder: those in its manifest, and those that keep its simulator runs.
func Verify(path string) (files []FileCheck, err error) {
	folder, err := findFolder(path)
	if err != nil {
		return nil, err
	}
	for _, name := range folder.Artifacts() {
		files = append(files, FileCheck{name, folder.Check(name)})
	}
	for name, err := range campaign.Verify(folder.Path(simulation.Folder), finishedCampaigns(folder)...) {
		files = append(files, FileCheck{simulation.Folder + "/" + name, err})
	}
	f, err := results.Load(folder)
	if err != nil {
		f = nil // the damage is listed above
	}
	faults := waveRecords(folder, f).Verify()
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		files = append(files, FileCheck{name, faults[name]})
	}
	return files, nil
}

// waveRecords returns the records of adaptive waves in a folder, whose results f may be nil.
func waveRecords(folder *store.Folder, f *Results) waves.Records {
	records := waves.ReadRecords(folder.Dir)
	if f == nil {
		return records
	}
	for _, s := range f.Workflow.AllSystems() {
		if s.Adaptive() {
			identity := folder.Manifest.Steps["simulate/waves"].Inputs[cache.NameOf(simulatorInput, s.Name)]
			_ = records.Need(f, simulation.New(s, folder.Dir, nil, campaign.Campaign{}), identity) // an unfinished design needs none
		}
	}
	return records
}

// finishedCampaigns lists the campaigns whose runs the manifest knows to have been made.
func finishedCampaigns(folder *store.Folder) (finished []campaign.Finished) {
	for _, step := range slices.Sorted(maps.Keys(folder.Manifest.Steps)) {
		entry := folder.Manifest.Steps[step]
		for _, input := range slices.Sorted(maps.Keys(entry.Inputs)) {
			if system, ok := strings.CutPrefix(input, simulatorInput); ok && strings.HasPrefix(step, "simulate") {
				_, own, _ := strings.Cut(step, "@")
				name, runs := own+strings.TrimPrefix(system, " of "), 0
				for _, files := range []results.RunFiles{results.TrainingFiles, results.HeldOutFiles} {
					if _, made := entry.Artifacts[files.Of(name).Outputs.Name]; made {
						if points, err := store.Load(folder, files.Of(name).Outputs); err == nil && points.Values != nil {
							runs += points.Values.RawMatrix().Rows
						}
					}
				}
				finished = append(finished, campaign.Finished{Name: name, Simulator: entry.Inputs[input], Runs: runs, Seconds: entry.Seconds})
			}
		}
	}
	return finished
}

// findCampaigns returns the folder of runs in a results folder, and what its manifest knows of them.
// There need be no manifest, since [Inspect] makes runs and submits jobs before there is one.
func findCampaigns(path string) (string, []campaign.Finished, error) {
	folder, err := findFolder(path)
	if err == nil {
		return folder.Path(simulation.Folder), finishedCampaigns(folder), nil
	}
	for _, runs := range []string{filepath.Join(path, defaultFolder, simulation.Folder), filepath.Join(path, simulation.Folder)} {
		if info, err := os.Stat(runs); err == nil && info.IsDir() {
			return runs, nil, nil
		}
	}
	return "", nil, err
}

// Status says how far the campaigns of a results folder have come. It may be
// called while another process runs them.
func Status(ctx context.Context, path string) ([]campaign.Status, error) {
	runs, finished, err := findCampaigns(path)
	if err != nil {
		return nil, err
	}
	return campaign.ReadStatus(ctx, runs, finished...)
}

// Cancel ends the cluster jobs of a results folder, and returns how many tasks were waiting or running.
func Cancel(ctx context.Context, path string) (tasks int, err error) {
	runs, _, err := findCampaigns(path)
	if err != nil {
		return 0, err
	}
	return campaign.Cancel(ctx, runs)
}

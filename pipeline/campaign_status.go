package pipeline

import (
	"context"
	"os"
	"path/filepath"

	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/simulator/campaign"
)

// findCampaigns returns the folder of runs in a results folder. It needs no
// manifest, since [Inspect] makes runs and submits jobs before there is one.
func findCampaigns(dir string) (string, error) {
	folder, err := openFolder(dir)
	if err == nil {
		return folder.Path(campaignFolder), nil
	}
	for _, runs := range []string{filepath.Join(dir, defaultFolder, campaignFolder), filepath.Join(dir, campaignFolder)} {
		if info, err := os.Stat(runs); err == nil && info.IsDir() {
			return runs, nil
		}
	}
	return "", err
}

// Status says how far the campaigns of a results folder have come. It may be
// called while another process runs them.
func Status(ctx context.Context, dir string) ([]campaign.Status, error) {
	runs, err := findCampaigns(dir)
	if err != nil {
		return nil, err
	}
	return campaign.ReadStatus(ctx, runs)
}

// Cancel ends the cluster jobs of a results folder, and returns how many tasks
// were waiting or running.
func Cancel(ctx context.Context, dir string) (tasks int, err error) {
	runs, err := findCampaigns(dir)
	if err != nil {
		return 0, err
	}
	return campaign.Cancel(ctx, runs)
}

// verifyCampaigns checks the files in which a results folder keeps its runs.
func verifyCampaigns(folder *store.Folder) []FileCheck {
	var files []FileCheck
	for name, err := range campaign.Verify(folder.Path(campaignFolder)) {
		files = append(files, FileCheck{Name: campaignFolder + "/" + name, Err: err})
	}
	return files
}

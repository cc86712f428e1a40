package simulator

import (
	"cmp"
	"path/filepath"

	"github.com/emucal/emucal/simulator/internal/listing"
)

// Identity is replaced by campaign.Campaign.Identity.
type Identity struct{ Name string }

// Identify is replaced by campaign.Campaign.Identity.
func Identify(config Config, setup Setup) (Identity, error) {
	setup.Dir, _ = filepath.Abs(setup.Dir)
	name, err := config.Digest(setup, func(path string, _ int64) string { return listing.Hash(path) })
	return Identity{cmp.Or(config.Version, name)}, err
}

package simulator

import "testing"

func TestSeedsSuitOldProgramsAndDifferBetweenReplicates(t *testing.T) {
	for _, point := range []uint64{0, MaxSeed - 1, MaxSeed, 1<<64 - 1} {
		seen := map[uint64]bool{}
		for replicate := range maxRepeats {
			seed := Seed(point, replicate)
			if seed < 1 || seed >= 900_000_000 || seen[seed] {
				t.Fatalf("replicate %d of %d has the seed %d", replicate, point, seed)
			}
			seen[seed] = true
		}
	}
}

// Package rng derives independent random streams from one seed, so that a
// result never depends on the order in which work was scheduled.
package rng

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// New returns the stream that belongs to a seed, a purpose and any indices.
func New(seed uint64, purpose string, index ...int) *rand.Rand {
	sum := digest(seed, purpose, index)
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
}

// Seed returns a seed for work that derives its own streams.
func Seed(seed uint64, purpose string, index ...int) uint64 {
	sum := digest(seed, purpose, index)
	return binary.LittleEndian.Uint64(sum[16:])
}

func digest(seed uint64, purpose string, index []int) [sha256.Size]byte {
	key := binary.LittleEndian.AppendUint64(make([]byte, 0, 64), seed)
	key = append(append(key, purpose...), 0)
	for _, i := range index {
		key = binary.LittleEndian.AppendUint64(key, uint64(i))
	}
	return sha256.Sum256(key)
}

package sampler

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
)

// checkpointVersion changes with any method's state or arithmetic.
const checkpointVersion = 2

// A checkpoint is a seal, then the ledger and the algorithm as gobs. It needs
// no generator state, since each round derives its streams afresh.
func (r *run) save(state algorithm, store func([]byte) error) error {
	var body bytes.Buffer
	encoder := gob.NewEncoder(&body)
	if err := encoder.Encode(r.ledger); err != nil {
		return err
	}
	if err := encoder.Encode(state); err != nil {
		return err
	}
	return store(append(r.seal(body.Bytes()), body.Bytes()...))
}

// seal is a hash of the body and of everything that the state must match.
func (r *run) seal(body []byte) []byte {
	hash := sha256.New()
	hash.Write(fmt.Appendln(nil, checkpointVersion, r.Options, r.seed, r.low, r.high))
	hash.Write(body)
	return hash.Sum(nil)
}

// restore returns the state in the checkpoint, or a fresh one if it is not ours.
func (r *run) restore(checkpoint []byte, start func() algorithm) algorithm {
	if len(checkpoint) < sha256.Size || !bytes.Equal(checkpoint[:sha256.Size], r.seal(checkpoint[sha256.Size:])) {
		return start()
	}
	var saved ledger
	state := start()
	decoder := gob.NewDecoder(bytes.NewReader(checkpoint[sha256.Size:]))
	if decoder.Decode(&saved) != nil || decoder.Decode(state) != nil {
		return start()
	}
	r.ledger = saved
	return state
}

package sampler

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
)

// checkpointVersion changes with any method's state or arithmetic.
const checkpointVersion = 4

// A checkpoint is a checksum, then the run's state and the algorithm as gobs. It needs
// no generator state, since each round derives its streams afresh.
func (r *run) save(state algorithm, store func([]byte) error) error {
	var body bytes.Buffer
	encoder := gob.NewEncoder(&body)
	if err := encoder.Encode(r.runState); err != nil {
		return err
	}
	if err := encoder.Encode(state); err != nil {
		return err
	}
	return store(append(r.checksum(body.Bytes()), body.Bytes()...))
}

// checksum is a hash of the body and of everything that the state must match.
func (r *run) checksum(body []byte) []byte {
	hash := sha256.New()
	hash.Write(fmt.Appendln(nil, checkpointVersion, r.Options, r.seed, r.box.Low, r.box.High))
	hash.Write(body)
	return hash.Sum(nil)
}

// restore returns the state in the checkpoint, or a fresh one if it is not ours.
func (r *run) restore(checkpoint []byte, start func() algorithm) algorithm {
	if len(checkpoint) < sha256.Size || !bytes.Equal(checkpoint[:sha256.Size], r.checksum(checkpoint[sha256.Size:])) {
		return start()
	}
	var saved runState
	state := start()
	decoder := gob.NewDecoder(bytes.NewReader(checkpoint[sha256.Size:]))
	if decoder.Decode(&saved) != nil || decoder.Decode(state) != nil {
		return start()
	}
	r.runState = saved
	return state
}

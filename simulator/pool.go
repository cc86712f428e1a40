package simulator

import "sync"

// pool keeps idle things that are costly to make, such as processes. It grows to
// the number of runs that go on at once.
type pool[T interface{ Close() }] struct {
	mu   sync.Mutex
	idle []T
}

func (p *pool[T]) take(create func() (T, error)) (T, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		item := p.idle[last]
		p.idle = p.idle[:last]
		return item, nil
	}
	p.mu.Unlock()
	return create()
}

func (p *pool[T]) put(item T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, item)
}

// Close closes the idle items, which must be all of them.
func (p *pool[T]) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var closing sync.WaitGroup
	for _, item := range p.idle {
		closing.Go(item.Close)
	}
	closing.Wait()
	p.idle = nil
	return nil
}

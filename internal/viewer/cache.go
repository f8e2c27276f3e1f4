package viewer

import (
	"container/list"
	"sync"
)

// cache keeps the values used most recently, up to a total cost.
type cache[V any] struct {
	mu      sync.Mutex
	room    int
	order   list.List
	entries map[string]*list.Element
}

type cached[V any] struct {
	key   string
	value V
	cost  int
}

func newCache[V any](room int) *cache[V] {
	return &cache[V]{room: room, entries: map[string]*list.Element{}}
}

func (c *cache[V]) get(key string) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries[key]
	if ok {
		c.order.MoveToFront(e)
		value = e.Value.(cached[V]).value
	}
	return value, ok
}

// keep returns the value that the key has afterwards: the given one, unless it had one already.
func (c *cache[V]) keep(key string, value V, cost int) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok {
		c.order.MoveToFront(e)
		return e.Value.(cached[V]).value
	}
	c.entries[key] = c.order.PushFront(cached[V]{key, value, cost})
	for c.room -= cost; c.room < 0; {
		oldest := c.order.Remove(c.order.Back()).(cached[V])
		delete(c.entries, oldest.key)
		c.room += oldest.cost
	}
	return value
}

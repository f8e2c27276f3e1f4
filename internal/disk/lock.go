package disk

import (
	"context"
	"time"
)

// Lock waits until this process alone holds the lock file, and returns the function that lets it go. The file exists
// only while it is held, or after a crash; the system releases it when its holder dies.
func Lock(ctx context.Context, name string) (release func(), err error) {
	for wait := time.Millisecond; ; wait = min(2*wait, 50*time.Millisecond) {
		if release, err := TryLock(name); release != nil || err != nil {
			return release, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

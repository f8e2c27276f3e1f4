package pick

import (
	"context"
	"errors"
	"io/fs"

	"github.com/befund/befund/evidence"
)

// Fatal reports whether an error in reading a capture is about the run or the case, and so says nothing of the capture.
func Fatal(ctx context.Context, err error) bool {
	_, isIO := errors.AsType[*fs.PathError](err)
	return isIO || ctx.Err() != nil || errors.Is(err, evidence.ErrDamaged)
}

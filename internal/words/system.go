package words

import (
	"io/fs"
	"syscall"
)

// systemErrors are the system's own errors that users meet most. The rest keep the system's words.
var systemErrors = []struct {
	kind error
	id   string
}{
	{fs.ErrNotExist, "words.not_exist"}, {fs.ErrPermission, "words.permission"}, {fs.ErrExist, "words.exist"},
	{syscall.ENOSPC, "words.no_space"}, {syscall.EROFS, "words.read_only"}, {syscall.ECONNREFUSED, "words.refused"},
}

func ofErrno(errno syscall.Errno) Message {
	for _, e := range systemErrors {
		if e.kind == error(errno) || errno.Is(e.kind) { //nolint:errorlint // an Errno wraps nothing
			return New(e.id)
		}
	}
	return Verbatim(errno.Error())
}

//go:build windows

package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// TryLock is [Lock] without the wait. It returns a nil function if another holds the lock.
func TryLock(name string) (release func(), err error) {
	path, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, err
	}
	const unshared = 0
	h, err := windows.CreateFile(path, windows.GENERIC_WRITE, unshared, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	switch {
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION), errors.Is(err, windows.ERROR_DELETE_PENDING):
		return nil, nil
	case err != nil:
		return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
	}
	return func() { _ = windows.CloseHandle(h) }, nil
}

// SyncDir does nothing: Windows cannot sync a folder, and NTFS journals its names.
func SyncDir(string) error { return nil }

// Writable reports whether this process may write to a file or folder.
func Writable(name string) bool {
	path, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return false
	}
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	h, err := windows.CreateFile(path, windows.GENERIC_WRITE, shared, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	return err == nil && windows.CloseHandle(h) == nil
}

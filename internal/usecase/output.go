package usecase

import (
	"os"
	"path/filepath"

	"github.com/befund/befund/internal/disk"
	"github.com/befund/befund/internal/words"
)

// checkOutput refuses, before any work is done, a file that cannot be written or whose writing would destroy evidence.
func (r *Run) checkOutput(out string, inputs []string) error {
	if out == "" {
		return nil
	}
	path, dir := words.Text("path", out), filepath.Dir(out)
	if info, err := os.Stat(out); err == nil && !info.Mode().IsRegular() {
		return words.Error("run.output_not_a_file", path)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !disk.Writable(dir) {
		return words.Error("run.output_no_folder", path, words.Text("dir", dir))
	}
	for _, input := range inputs {
		if sameFile(out, input) {
			return usage(words.Error("run.output_is_input", path))
		}
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for dir, _ = filepath.Abs(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if sameFile(dir, r.settings.Case) {
			return usage(words.Error("run.output_in_case", path))
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// writeOutput writes a user's file whole or not at all.
func writeOutput(out string, data []byte) error {
	if err := disk.WriteFile(out, data, 0o666); err != nil {
		return words.Error("run.output_failed", words.Text("path", out), words.Cause(disk.Reason(err)))
	}
	return nil
}

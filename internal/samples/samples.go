// Package samples finds the real files that tests read from ../shared/samples, beside the checkout.
package samples

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Dir returns the samples folder, or "" where it is absent.
func Dir() string {
	_, here, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "samples")
	if _, err := os.Stat(dir); err != nil {
		return ""
	}
	return dir
}

// Path returns the path of a sample, given with slashes. It skips the test only where the whole folder is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir := Dir()
	if dir == "" {
		t.Skip("SKIPPED: ../shared/samples is absent, so no real file was tested")
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Read returns the bytes of a sample.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

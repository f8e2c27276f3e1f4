// Package pdftest has outside programs judge a PDF file. Each check is skipped aloud where its program is absent.
package pdftest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Write stores data in a file that lasts as long as the test.
func Write(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Find returns the path of a program, or skips the test.
func Find(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("SKIPPED: %s is not on PATH", program)
	}
	return path
}

// Run returns the output of a program that must succeed.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(Find(t, program), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, out, &stderr)
	}
	return string(out)
}

// Pages returns the text of each page, as pdftotext reads it with the given options.
func Pages(t testing.TB, file []byte, options ...string) []string {
	t.Helper()
	text := Run(t, "pdftotext", append(options, Write(t, "text.pdf", file), "-")...)
	return strings.Split(strings.TrimSuffix(text, "\f"), "\f")
}

// Conform checks that files are sound PDF and PDF/A-2b.
func Conform(t *testing.T, files ...[]byte) {
	t.Helper()
	var paths []string
	for _, file := range files {
		paths = append(paths, Write(t, "check.pdf", file))
	}
	t.Run("qpdf", func(t *testing.T) {
		for _, path := range paths {
			Run(t, "qpdf", "--check", path)
		}
	})
	t.Run("pdfcpu", func(t *testing.T) {
		Run(t, "pdfcpu", append([]string{"validate", "--mode", "strict", "--offline"}, paths...)...)
	})
	t.Run("veraPDF", func(t *testing.T) {
		out := Run(t, "verapdf", append([]string{"--flavour", "2b", "--format", "text", "--verbose"}, paths...)...)
		if strings.Count(out, "PASS ") != len(files) {
			t.Error(out)
		}
	})
}

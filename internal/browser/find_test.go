package browser

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/befund/befund/internal/visit"
)

func fakeBrowser(t *testing.T, name string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho 'libnss3.so is lacking' >&2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFind(t *testing.T) {
	edge := fakeBrowser(t, "microsoft-edge")
	t.Setenv("PATH", filepath.Dir(edge))
	t.Setenv("BEFUND_CHROMIUM", "")
	if got, err := Find(""); got != edge {
		t.Errorf("got %q, %v", got, err)
	}
	t.Setenv("BEFUND_CHROMIUM", "/no/such/browser")
	if got, err := Find(""); err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "/no/such/browser") {
		t.Errorf("a wrong setting gives %q, %v", got, err)
	}
}

func TestFailedStartQuotesTheBrowser(t *testing.T) {
	if _, err := Start(t.Context(), Options{Path: fakeBrowser(t, "chromium")}); err == nil || !strings.Contains(err.Error(), "libnss3.so is lacking") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseViewport(f *testing.F) {
	if got, err := ParseViewport("390 × 844@3"); err != nil || got != (visit.Viewport{Width: 390, Height: 844, Scale: 3}) {
		f.Errorf("got %v, %v", got, err)
	}
	for _, seed := range []string{"1280x800", "0x0", "800x600@NaN", "99999x600", "wide"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := ParseViewport(text); err == nil && (v.Width < 200 || v.Height > 4096 || !(v.Scale >= 1)) {
			t.Errorf("accepted %v", v)
		}
	})
}

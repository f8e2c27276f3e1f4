package browser

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/befund/befund/internal/words"
)

// ErrNotFound marks the error of a search that found no browser. A setting that names nothing is another error.
var ErrNotFound = errors.New("no browser")

// Find returns the browser's program: the one that setting names, else the one that BEFUND_CHROMIUM names, else the
// first Chromium, Chrome or Edge on PATH or in its usual place.
func Find(setting string) (string, error) {
	if setting = cmp.Or(setting, os.Getenv("BEFUND_CHROMIUM")); setting != "" {
		path, err := exec.LookPath(setting)
		if err != nil {
			return "", words.Error("browser.bad_setting", words.Text("setting", setting))
		}
		return path, nil
	}
	for _, name := range usualPlaces() {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", words.Mark(ErrNotFound, words.Error("browser.not_found"))
}

func usualPlaces() []string {
	places := []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"microsoft-edge", "microsoft-edge-stable", "msedge",
	}
	switch runtime.GOOS {
	case "darwin":
		for _, folder := range []string{"/Applications", filepath.Join(os.Getenv("HOME"), "Applications")} {
			for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
				places = append(places, filepath.Join(folder, app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		for _, program := range []string{
			`Chromium\Application\chrome.exe`, `Google\Chrome\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`,
		} {
			for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				if folder := os.Getenv(variable); folder != "" {
					places = append(places, filepath.Join(folder, program))
				}
			}
		}
	default:
		places = append(places, "/snap/bin/chromium", "/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge")
	}
	return places
}

// Package version says which befund this is.
package version

import "runtime/debug"

const release = "0.1.0"

// String returns the release, with the commit where the build recorded one.
func String() string {
	text, modified := release, ""
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			switch {
			case s.Key == "vcs.revision" && len(s.Value) >= 12:
				text += "+" + s.Value[:12]
			case s.Key == "vcs.modified" && s.Value == "true":
				modified = ".modified"
			}
		}
	}
	return text + modified
}

// Tool names the program and its version, as custody entries and reports do.
func Tool() string { return "befund " + String() }

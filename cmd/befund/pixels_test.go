package main

import (
	"bytes"
	"fmt"
	"image/png"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["magenta"] = countMagenta }

// magenta PDF prints how many pixels of the images stored in a PDF are magenta.
func countMagenta(ts *testscript.TestScript, _ bool, args []string) {
	prefix := ts.MkAbs(args[0] + "-image")
	ts.Check(ts.Exec("pdfimages", "-png", args[0], prefix))
	names, _ := filepath.Glob(prefix + "*")
	count := 0
	for _, name := range names {
		picture, err := png.Decode(bytes.NewReader([]byte(ts.ReadFile(name))))
		ts.Check(err)
		for y := range picture.Bounds().Dy() {
			for x := range picture.Bounds().Dx() {
				if r, g, b, _ := picture.At(x, y).RGBA(); r > 0xc000 && g < 0x4000 && b > 0xc000 {
					count++
				}
			}
		}
	}
	_, err := fmt.Fprintln(ts.Stdout(), count)
	ts.Check(err)
}

package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/wacz"
)

func init() {
	commands["unpack"], commands["repack"], commands["readme"], commands["refile"] = unpackZIP, repack, runReadme, refile
}

// unpack ZIP DIR unpacks a bundle.
func unpackZIP(ts *testscript.TestScript, _ bool, args []string) {
	z, err := zip.OpenReader(ts.MkAbs(args[0]))
	ts.Check(err)
	defer z.Close()
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), z))
}

// repack DIR ZIP compresses a folder as it is. With a third word, "anew", it computes the manifest again.
func repack(ts *testscript.TestScript, _ bool, args []string) {
	var out bytes.Buffer
	dir := os.DirFS(ts.MkAbs(args[0]))
	if len(args) == 2 {
		z := zip.NewWriter(&out)
		ts.Check(z.AddFS(dir))
		ts.Check(z.Close())
	} else {
		w := wacz.NewWriter(&out, wacz.Manifest{Created: time.Now()})
		ts.Check(fs.WalkDir(dir, ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() || strings.HasPrefix(name, "datapackage") {
				return err
			}
			return w.AddBytes(name, []byte(ts.ReadFile(filepath.Join(args[0], name))))
		}))
		_, err := w.Close(wacz.Page{})
		ts.Check(err)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), out.Bytes(), 0o644))
}

// readme DIR runs the commands of an unpacked bundle's README, as printed.
func runReadme(ts *testscript.TestScript, negated bool, args []string) {
	script := "cd " + args[0] + "\n"
	for line := range strings.Lines(ts.ReadFile(filepath.Join(args[0], wacz.ReadmeFile))) {
		if strings.HasPrefix(line, "    ") {
			script += line
		}
	}
	if err := ts.Exec("sh", "-ec", script); (err != nil) != negated {
		ts.Fatalf("the README's commands: %v", err)
	}
}

// refile CASE REGEXP NEW... rewrites the findings of the report in the newest entry and has that stamped anew, as
// someone can who holds the case.
func refile(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[0])
	c, err := evidence.Open(dir, evidence.Options{})
	ts.Check(err)
	defer c.Close()
	chain, err := c.Chain()
	ts.Check(err)
	head := chain.Head()
	f := head.FilesOf(evidence.RoleFindings)[0]
	data, err := c.ReadFile(f)
	ts.Check(err)
	for pair := range slices.Chunk(args[1:], 2) {
		pattern := regexp.MustCompile(pair[0])
		if !pattern.Match(data) {
			ts.Fatalf("the findings have no %s", pair[0])
		}
		data = pattern.ReplaceAll(data, []byte(pair[1]))
	}
	entry := regexp.MustCompile(f.SHA256+`",\s+"bytes": \d+`).ReplaceAllString(ts.ReadFile(filepath.Join(dir, head.Path())),
		fmt.Sprintf(`%x", "bytes": %d`, sha256.Sum256(data), len(data)))
	tokens, _ := filepath.Glob(filepath.Join(dir, strings.TrimSuffix(head.Path(), "json")+"*.tsr"))
	for _, name := range append(tokens, filepath.Join(dir, f.Path), filepath.Join(dir, head.Path())) {
		ts.Check(os.Remove(name))
	}
	ts.Check(os.WriteFile(filepath.Join(dir, f.Path), data, 0o644))
	ts.Check(os.WriteFile(filepath.Join(dir, head.Path()), []byte(entry), 0o644))
	ts.Check(ts.Exec("befund", "stamp", "--case", dir))
}

package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/befund/befund/internal/wacz"
	"github.com/befund/befund/internal/words"
)

// ErrWithheld is matched by the error for a file that a bundle declares as left out.
var ErrWithheld = errors.New("withheld")

// Bundle is what [Verify] found of a case that was exported.
type Bundle struct {
	// Manifest is the SHA-256 of datapackage.json, which covers every other file and so identifies the bundle.
	Manifest string
	// Withheld are the listed files that it lacks, and declares.
	Withheld []Withheld
}

// Withheld is a file that a bundle leaves out.
type Withheld struct {
	File
	// Reason is "secret", "interrupted" or "not-selected". It is the exporter's word.
	Reason string `json:"reason"`
}

// packing shows the files of a case under the paths that its entries give them, wherever a bundle keeps them.
// For a plain case it changes nothing.
type packing struct {
	fs.FS
	// declaration is nil for a plain case.
	declaration *wacz.Declaration
	members     map[string]string
	withheld    map[string]string
}

// unpack reads the declaration in fsys, if it has one. A fault is damage.
func unpack(fsys fs.FS) (p *packing, fault Message, err error) {
	p = &packing{FS: fsys, members: map[string]string{}, withheld: map[string]string{}}
	if p.lacks(wacz.DeclarationFile) && p.lacks(wacz.ManifestFile) {
		return p, Message{}, nil
	}
	p.declaration = &wacz.Declaration{}
	if _, fault, err = readPackageFile(fsys, wacz.DeclarationFile, p.declaration); err != nil || !fault.IsZero() {
		return p, fault, err
	}
	for _, moved := range p.declaration.Moved {
		if !fs.ValidPath(moved.To) || path.Dir(moved.To)+"/" != wacz.ArchiveDir || path.Dir(moved.Path) != filesDir {
			return p, words.New("bundle.bad_move", words.Text("path", moved.Path), words.Text("member", moved.To)), nil
		}
		if p.lacks(moved.Path) {
			p.members[moved.Path] = moved.To
		}
	}
	for _, w := range p.declaration.Withheld {
		// The chain and its stamps can never be withheld, and a file that is there after all is checked.
		if dir := path.Dir(w.Path); (dir == filesDir || dir == reportsDir) && p.lacks(p.member(w.Path)) {
			p.withheld[w.Path] = cmp.Or(w.Reason, wacz.NotSelected)
		}
	}
	return p, Message{}, nil
}

func (p *packing) lacks(name string) bool {
	_, err := fs.Lstat(p.FS, name)
	return err != nil
}

func (p *packing) member(name string) string { return cmp.Or(p.members[name], name) }

func (p *packing) Open(name string) (fs.File, error)      { return p.FS.Open(p.member(name)) }
func (p *packing) Stat(name string) (fs.FileInfo, error)  { return fs.Stat(p.FS, p.member(name)) }
func (p *packing) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(p.FS, p.member(name)) }
func (p *packing) ReadLink(name string) (string, error)   { return fs.ReadLink(p.FS, p.member(name)) }

func readPackageFile(fsys fs.FS, name string, into any) (data []byte, fault Message, err error) {
	data, fault, err = readCustodyFile(fsys, name)
	if err == nil && fault.IsZero() && json.Unmarshal(data, into) != nil {
		fault = words.New("bundle.unreadable", words.Text("path", name))
	}
	return data, fault, err
}

// declared holds a bundle's declaration against the chain.
func (v *verifier) declared(context.Context) error {
	d := v.packing.declaration
	if d == nil {
		return nil
	}
	v.Bundle = &Bundle{}
	listed := map[string]File{}
	for _, e := range v.Chain {
		for _, f := range e.Files {
			if listed[f.Path] = f; v.packing.withheld[f.Path] != "" {
				v.Bundle.Withheld = append(v.Bundle.Withheld, Withheld{f, v.packing.withheld[f.Path]})
			}
		}
	}
	fail := func(m Message) { v.Checks = append(v.Checks, Check{Name: wacz.DeclarationFile, Detail: m}) }
	if !v.undeclared.IsZero() {
		fail(v.undeclared)
		return nil
	}
	if !slices.ContainsFunc(v.Chain, func(e Entry) bool { return e.SHA256 == d.Head }) {
		fail(words.New("bundle.head_lost", words.Count("entry", d.Entries), words.Text("head", d.Head)))
	}
	for _, w := range d.Withheld {
		switch f, ok := listed[w.Path]; {
		case !ok || f.SHA256 != w.SHA256 || f.Bytes != w.Bytes,
			w.Reason == wacz.Secret && f.Role != RoleSecret, w.Reason == wacz.Interrupted && f.Role != RoleLeftover,
			!slices.Contains([]string{wacz.Secret, wacz.Interrupted, wacz.NotSelected}, w.Reason):
			fail(words.New("bundle.declared_wrongly", words.Text("path", w.Path)))
		}
	}
	return nil
}

// manifest checks a bundle as a WACZ. What the chain lists has been hashed already, so only the two lists are compared.
func (v *verifier) manifest(ctx context.Context) error {
	if v.Bundle == nil {
		return nil
	}
	manifest, fault, err := v.readManifest()
	if err != nil {
		return err
	}
	var faults []Check
	fail := func(name string, m Message) {
		// A file that is at fault by the chain needs no second mention.
		if !m.IsZero() && !slices.ContainsFunc(v.Checks, func(c Check) bool { return !c.OK && v.packing.member(c.Name) == name }) {
			faults = append(faults, Check{Name: name, Detail: m})
		}
	}
	fail(wacz.ManifestFile, fault)
	required := map[string]File{wacz.DeclarationFile: {}}
	for _, e := range v.Chain {
		for _, f := range slices.Concat(e.Files, e.Tokens) {
			if v.packing.withheld[f.Path] == "" {
				required[v.packing.member(f.Path)] = f
			}
		}
	}
	for _, r := range manifest.Resources {
		f, stated := required[r.Path], File{Path: r.Path, SHA256: r.SHA256(), Bytes: r.Bytes}
		sound := f.SHA256 == stated.SHA256 && f.Bytes == stated.Bytes
		if f.Path == "" && fs.ValidPath(r.Path) && !v.packed[r.Path] {
			fault, err := checkFile(ctx, v.packing.FS, stated, nil)
			if err != nil {
				return err
			}
			sound = fault.IsZero()
		}
		if v.packed[r.Path] = true; !sound {
			fail(r.Path, words.New("bundle.manifest_differs", words.Text("path", r.Path)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(required)) {
		if fault.IsZero() && !v.packed[name] && !v.packed[v.movedTo(name)] {
			fail(name, words.New("bundle.manifest_lacks", words.Text("path", name)))
		}
	}
	if len(faults) > 0 || v.Intact() {
		v.conclude("package", faults, words.New("bundle.manifest_sound", words.Count("count", len(manifest.Resources)), words.Text("manifest", v.Bundle.Manifest)))
	}
	return nil
}

// movedTo returns where a bundle had a file that has since been copied back to its own path.
func (v *verifier) movedTo(name string) string {
	for _, moved := range v.packing.declaration.Moved {
		if moved.Path == name {
			return moved.To
		}
	}
	return ""
}

func (v *verifier) readManifest() (manifest wacz.Manifest, fault Message, err error) {
	data, fault, err := readPackageFile(v.packing.FS, wacz.ManifestFile, &manifest)
	if err != nil || !fault.IsZero() {
		return wacz.Manifest{}, fault, err
	}
	v.Bundle.Manifest = hashOf(data)
	var digest wacz.Digest
	_, fault, err = readPackageFile(v.packing.FS, wacz.DigestFile, &digest)
	if err == nil && fault.IsZero() && (digest.Path != wacz.ManifestFile || digest.Hash != wacz.HashPrefix+v.Bundle.Manifest) {
		fault = words.New("bundle.digest_differs")
	}
	return manifest, fault, err
}

// wrapping reports whether a file is one that export adds around a case.
func (v *verifier) wrapping(name string) bool {
	if v.Bundle == nil {
		return false
	}
	moved := slices.ContainsFunc(v.packing.declaration.Moved, func(m wacz.Moved) bool { return m.To == name && !v.packing.lacks(m.Path) })
	return name == wacz.ManifestFile || name == wacz.DigestFile || v.packed[name] && (moved || wacz.IsDerived(name))
}

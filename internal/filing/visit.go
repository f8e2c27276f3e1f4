// Package filing knows how acts lie in a case: a browser's visit as files, and any custody entry in words.
package filing

import (
	"encoding/json"
	"fmt"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/visit"
)

const (
	roleVisit evidence.Role = "visit"
	// RoleProvenance is that of the answers on a visit's public address, registration and clock.
	RoleProvenance evidence.Role = "provenance"
)

// suffix keeps a page's DOM from being run by a double click.
func suffix(a visit.Artefact) string {
	if a.Role == visit.DOM || a.Role == visit.FrameDOM {
		return "." + a.Name + ".txt"
	}
	return "." + a.Name
}

// Path returns where an artefact of the entry with the given ID lies in its case.
func Path(id string, a visit.Artefact) string { return "files/" + id + suffix(a) }

// Add adds a visit to a draft: its log as JSON, and each artefact as a file that ordinary programs open.
func Add(d *evidence.Draft, v *visit.Visit) error {
	log, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	if err := d.Add(".visit.json", roleVisit, append(log, '\n')); err != nil {
		return err
	}
	for _, a := range v.Artefacts {
		if err := d.Add(suffix(a), evidence.Role(a.Role), a.Data); err != nil {
			return err
		}
	}
	return nil
}

// Files reads a case's files, checked against their entries.
type Files interface {
	ReadFile(evidence.File) ([]byte, error)
}

// Read returns the visit of an entry with its artefacts, or nil if the entry has none.
func Read(files Files, e evidence.Entry) (*visit.Visit, error) {
	logs := e.FilesOf(roleVisit)
	if len(logs) == 0 {
		return nil, nil
	}
	data, err := files.ReadFile(logs[0])
	if err != nil {
		return nil, err
	}
	var v visit.Visit
	if err := json.Unmarshal(data, &v); err != nil {
		return nil, fmt.Errorf("%s: %w", logs[0].Path, err)
	}
	byPath := map[string]evidence.File{}
	for _, f := range e.Files {
		byPath[f.Path] = f
	}
	for i, a := range v.Artefacts {
		f, ok := byPath[Path(e.ID, a)]
		if !ok {
			return nil, fmt.Errorf("%s: %s is not in %s", logs[0].Path, a.Name, e.Path())
		}
		if v.Artefacts[i].Data, err = files.ReadFile(f); err != nil {
			return nil, err
		}
	}
	return &v, nil
}

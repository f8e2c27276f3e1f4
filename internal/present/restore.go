package present

import (
	"path/filepath"

	"github.com/befund/befund/internal/restore"
	"github.com/befund/befund/internal/words"
)

// Restored tells of a site that was written to a folder. As JSON it is the manifest.
func (p *Printer) Restored(dir string, m *restore.Manifest) error {
	p.warn(m.Cautions)
	if p.json {
		return p.object(m)
	}
	p.prose("", p.say("restore.done", words.Count("count", len(m.Files)), words.Text("path", filepath.Join(dir, restore.FrontPage))))
	return nil
}

package evidence

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/befund/befund/internal/weburl"
)

// Preview is a [Reader] of a case as it will stand once some fetches under way are committed. It lets one fetch go on
// from what it has got so far. The IDs of new captures are provisional.
type Preview struct {
	view  *View
	parts []previewPart
}

type previewPart struct {
	file *DraftFile
	scan *scan
}

// Preview starts a preview, which the caller closes. It works on a case that has no entry yet.
func (c *Case) Preview(ctx context.Context) (*Preview, error) {
	ix, err := c.openIndex()
	if err != nil {
		return nil, err
	}
	v, err := (&View{c: c, index: ix}).Latest(ctx)
	if err != nil {
		return nil, err
	}
	v.files = maps.Clone(v.files)
	return &Preview{view: v}, nil
}

// Add gives a draft its file for the exchanges with the named archive, and shows them from the next update on.
func (p *Preview) Add(ctx context.Context, d *Draft, source string) (io.Writer, error) {
	file, err := d.Create(".warc.gz", RoleRecords)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Rel(d.c.dir, file.file.Name())
	if err != nil {
		return nil, err
	}
	s := &scan{index: p.view.index, action: ActionFetch, source: source}
	if err := s.begin(ctx); err != nil {
		return nil, err
	}
	p.view.files[s.file] = &indexedFile{id: s.file, acquisition: "NEW" + strconv.FormatInt(s.file, 10), source: source, path: filepath.ToSlash(path)}
	p.view.drafts, p.parts = append(p.view.drafts, s.file), append(p.parts, previewPart{file, s})
	return file, nil
}

// Update reads what has been written since the last time. Nothing may write or read meanwhile.
func (p *Preview) Update(ctx context.Context) error {
	for _, part := range p.parts {
		f := &part.scan.fetch
		size := part.file.bytes - f.offset
		if size == 0 {
			continue
		}
		if _, err := part.scan.run(ctx, io.NewSectionReader(part.file.file, f.offset, size), size); err != nil {
			return err
		}
		f.offset, f.records = f.offset+size, f.last
		shared := p.view.files[part.scan.file]
		shared.playback, shared.dialect = f.playback, f.dialect
	}
	return nil
}

// Captures implements [Reader].
func (p *Preview) Captures(ctx context.Context, url string) ([]Capture, error) {
	rows, err := p.view.merged(ctx, ` AND urlkey = ?`, weburl.Key(url))
	captures, originals := make([]Capture, len(rows)), originals{view: p.view}
	for i := 0; i < len(rows) && err == nil; i++ {
		captures[i], err = originals.resolve(ctx, rows[i])
	}
	return slices.DeleteFunc(captures, func(c Capture) bool { return !c.Dated() }), err
}

// Open implements [Reader].
func (p *Preview) Open(ctx context.Context, c Capture) (*Response, error) { return p.view.Open(ctx, c) }

// Queries is like [View.Queries].
func (p *Preview) Queries(ctx context.Context, url string) ([]Query, error) {
	return p.view.Queries(ctx, url)
}

// Close removes the provisional rows from the index.
func (p *Preview) Close() {
	for _, part := range p.parts {
		part.scan.abandon()
	}
}

package evidence

import (
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// View is a [Reader] of a case as it stood at one custody entry. What is added later never shows in it, so the same
// question gets the same answer for good. It is safe for concurrent use.
type View struct {
	c     *Case
	index *index
	chain Chain
}

// View returns the case as it stands now, through its index. It is valid until the case is closed.
func (c *Case) View(ctx context.Context) (*View, error) {
	v, err := c.view(ctx)
	if isCorrupt(err) {
		c.dropIndex()
		v, err = c.view(ctx)
	}
	return v, err
}

func (c *Case) view(ctx context.Context) (*View, error) {
	if chain, err := c.Chain(); err != nil {
		return nil, err
	} else if len(chain) == 0 {
		return nil, noCase(c.dir)
	}
	ix, err := c.openIndex()
	if err != nil {
		return nil, err
	}
	return (&View{c: c, index: ix}).Latest(ctx)
}

func (c *Case) dropIndex() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index != nil {
		_ = c.index.close()
		removeIndex(c.index.file)
		c.index = nil
	}
}

// Audit returns a view that owes nothing to the case's index: every file of records is checked against the chain and
// read afresh. The caller calls release when done with it, and with the views made from it.
func (c *Case) Audit(ctx context.Context) (v *View, release func(), err error) {
	ix, err := privateIndex("")
	if err != nil {
		return nil, nil, err
	}
	release = func() { _ = ix.close() }
	if v, err = (&View{c: c, index: ix}).Latest(ctx); err != nil {
		release()
		return nil, nil, err
	}
	return v, release, nil
}

// Latest returns a view of the same kind at the case's newest entry.
func (v *View) Latest(ctx context.Context) (*View, error) {
	chain, err := v.c.Chain()
	if err == nil {
		err = v.c.sync(ctx, v.index, chain)
	}
	if err != nil {
		return nil, err
	}
	return &View{c: v.c, index: v.index, chain: chain}, nil
}

// Until returns the view as it stood at an earlier entry.
func (v *View) Until(entry int) (*View, error) {
	if entry < 1 || entry > len(v.chain) {
		return nil, words.Error("case.no_such_entry", words.Count("number", entry), words.Count("last", len(v.chain)))
	}
	return &View{c: v.c, index: v.index, chain: v.chain[:entry:entry]}, nil
}

// Chain returns the entries that the view covers.
func (v *View) Chain() Chain { return v.chain }

// Filter narrows a listing. Its zero value lets all captures through.
type Filter struct {
	// URL keeps the captures that share its key.
	URL string
	// Source keeps the captures of one source, given by its name or by an acquisition's ID.
	Source string
	// Revisits keeps only revisits.
	Revisits bool
}

// List yields captures by URL key, and under each key oldest first. It stops after the first error.
func (v *View) List(ctx context.Context, filter Filter) iter.Seq2[Capture, error] {
	var where strings.Builder
	var args []any
	if filter.URL != "" {
		where.WriteString(` AND urlkey = ?`)
		args = append(args, weburl.Key(filter.URL))
	}
	if filter.Source != "" {
		where.WriteString(` AND ? IN (source, acquisition)`)
		args = append(args, filter.Source)
	}
	if filter.Revisits {
		where.WriteString(` AND flags & ?`)
		args = append(args, flagRevisit)
	}
	return func(yield func(Capture, error) bool) {
		originals := originals{view: v}
		for r, err := range v.rows(ctx, where.String()+` ORDER BY urlkey, captured, entry, number`, args...) {
			var c Capture
			if err == nil {
				c, err = originals.resolve(ctx, r)
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

// Captures implements [Reader].
func (v *View) Captures(ctx context.Context, url string) ([]Capture, error) {
	if url == "" {
		return nil, nil
	}
	var captures []Capture
	for c, err := range v.List(ctx, Filter{URL: url}) {
		if err != nil {
			return nil, err
		}
		captures = append(captures, c)
	}
	return captures, nil
}

// Capture returns the capture with the given ID.
func (v *View) Capture(ctx context.Context, id string) (Capture, error) {
	r, err := v.row(ctx, id)
	if err != nil {
		return Capture{}, err
	}
	return (&originals{view: v}).resolve(ctx, r)
}

func (v *View) row(ctx context.Context, id string) (row, error) {
	acquisition, place, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(id)), "-")
	number, _ := strconv.ParseInt(place, 10, 64)
	for r, err := range v.rows(ctx, ` AND file IN (SELECT id FROM files WHERE acquisition = ?) AND number = ?`, acquisition, number) {
		return r, err
	}
	return row{}, words.Error("case.no_such_capture", words.Text("capture", id))
}

// rows runs selectRows with the given ending.
func (v *View) rows(ctx context.Context, ending string, args ...any) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		// With a context that can end, the driver starts a goroutine for every row.
		rows, err := v.index.db.Query(selectRows+ending, append([]any{len(v.chain)}, args...)...)
		if err != nil {
			yield(row{}, indexError(err))
			return
		}
		defer rows.Close()
		for rows.Next() {
			r, err := scanRow(rows)
			if err = indexError(err); ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(row{}, indexError(err))
		}
	}
}

package evidence

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/befund/befund/internal/weburl"
)

// An archive tells of one capture many times: in duplicate rows, in repeated index replies, and by serving it. These
// sightings are merged when a file is indexed. An earlier entry's row is never changed but only given an end, so that
// a view of that entry stays as it was.

// mergeFile merges a fetch's rows with each other and with those of the archive's earlier fetches.
func mergeFile(tx *sql.Tx, file int64, entry Entry) error {
	files, err := filesUntil(tx, entry.Number)
	if err != nil {
		return err
	}
	m := merger{file: file, entry: entry.Number}
	for statement, text := range map[**sql.Stmt]string{
		&m.put:    insertRow,
		&m.remove: `DELETE FROM captures WHERE file = ? AND number = ?`,
		&m.end:    `UPDATE captures SET until = ? WHERE file = ? AND number = ?`,
	} {
		if *statement, err = tx.Prepare(text); err != nil {
			return err
		}
	}
	const shared = `entry <= ?1 AND (until IS NULL OR until > ?1) AND source = ?2 AND dialect IS NOT NULL AND (urlkey, captured) IN (
		SELECT urlkey, captured FROM captures a WHERE file = ?3 AND EXISTS (
			SELECT 1 FROM captures b WHERE b.urlkey = a.urlkey AND b.captured = a.captured AND (b.file != a.file OR b.number != a.number)))
		ORDER BY urlkey, captured, entry, number`
	var group []row
	for r, err := range readRows(context.Background(), tx, files, shared, entry.Number, entry.Source, file) {
		if err != nil {
			return err
		}
		if len(group) > 0 && !sameMoment(group[0], r) {
			if err := m.store(group); err != nil {
				return err
			}
			group = group[:0]
		}
		group = append(group, r)
	}
	return m.store(group)
}

func sameMoment(a, b row) bool { return a.urlkey == b.urlkey && a.captured.Equal(b.captured) }

type merger struct {
	file             int64
	entry            int
	put, remove, end *sql.Stmt
}

// store writes each merged capture in place of its first new row, unless the new rows add nothing.
func (m *merger) store(group []row) (err error) {
	run := func(statement *sql.Stmt, args ...any) {
		if err == nil {
			_, err = statement.Exec(args...)
		}
	}
	for _, c := range merge(group) {
		firstNew := slices.IndexFunc(c.members, func(i int) bool { return group[i].own.id == m.file })
		if len(c.members) == 1 || firstNew < 0 {
			continue
		}
		changed := firstNew == 0 || c.changed
		for n, i := range c.members {
			switch r := group[i]; {
			case n < firstNew && changed:
				run(m.end, m.entry, r.own.id, r.number)
			case n == firstNew && changed:
				if c.number = r.number; firstNew > 0 {
					c.extra.ID = group[c.members[0]].id()
				}
				if c.extra.File = 0; c.in.id != m.file {
					c.extra.File = c.in.id
				}
				run(m.put, c.values(m.file)...)
			case n >= firstNew:
				run(m.remove, m.file, r.number)
			}
		}
	}
	return err
}

// sighted is a capture with the places, in their group, of the rows that tell of it. It has the ID of the first.
type sighted struct {
	row
	members []int
	changed bool
}

// merge finds the captures among one archive's rows of one URL key and second, given in the order of their coming.
func merge(group []row) []*sighted {
	var captures []*sighted
	for i, r := range group {
		s := &sighted{row: r, members: []int{i}}
		if at := slices.IndexFunc(captures, func(c *sighted) bool { return c.repeatedBy(r) }); at >= 0 {
			captures[at].absorb(s)
		} else {
			captures = append(captures, s)
		}
	}
	for {
		held, listed := bestPair(captures)
		if held < 0 {
			return captures
		}
		first, second := min(held, listed), max(held, listed)
		captures[first].absorb(captures[second])
		captures = slices.Delete(captures, second, second+1)
	}
}

// repeatedBy reports whether r lists or serves the capture once more. One second can hold several captures, which
// only their digests tell apart.
func (s *sighted) repeatedBy(r row) bool {
	switch r.flags & flagArchived {
	case flagListed:
		return s.flags.has(flagListed) && s.url == r.url && s.digest == r.digest && s.extra.Stamp == r.extra.Stamp
	case flagServed:
		return s.flags.has(flagServed) && weburl.Compare(s.url, r.url) == weburl.Exact &&
			(bytes.Equal(s.content(), r.content()) || (s.flags | r.flags).has(flagTruncated))
	}
	return false
}

// content identifies a served body, whatever coding it came in.
func (r *row) content() []byte {
	if sum, err := hex.DecodeString(r.extra.DecodedSHA256); err == nil && len(sum) > 0 {
		return sum
	}
	return r.sha256
}

// bestPair returns the served capture and the index row that most surely are one, or -1.
func bestPair(captures []*sighted) (held, listed int) {
	held, listed = -1, -1
	best := 0
	for i, h := range captures {
		for j, l := range captures {
			if h.flags&flagArchived != flagServed || l.flags&flagArchived != flagListed {
				continue
			}
			if fit := h.fit(l.row); fit > best {
				held, listed, best = i, j, fit
			}
		}
	}
	return held, listed
}

// fit is 0 if the index row cannot be that of the served capture.
func (r *row) fit(listed row) (fit int) {
	check, likeness := r.check(listed.digest), weburl.Compare(r.url, listed.url)
	sameStatus := listed.status == r.status || listed.status == 0
	if (check == DigestMatch || check == DigestMatchDecoded) && sameStatus && likeness <= weburl.Variant {
		fit += 4
	}
	if likeness == weburl.Exact {
		fit += 2
	}
	if fit > 0 && sameStatus {
		fit++
	}
	return fit
}

// absorb adds what a later sighting tells.
func (s *sighted) absorb(later *sighted) {
	before, other := s.row, later.row
	newlyServed := other.flags.has(flagServed) &&
		(!s.flags.has(flagServed) || s.flags.has(flagTruncated) && (!other.flags.has(flagTruncated) || other.size > s.size))
	if newlyServed {
		s.row, other = other, before
		s.own, s.number, s.extra.ID = before.own, before.number, before.extra.ID
	}
	if other.flags.has(flagListed) {
		s.takeListing(other)
	}
	s.provenance = joinProvenance(before.provenance, later.provenance)
	s.changed = s.changed || newlyServed || s.flags != before.flags || s.status != before.status || s.mime != before.mime ||
		s.provenance != before.provenance
	s.members = append(s.members, later.members...)
	slices.Sort(s.members)
}

func (s *sighted) takeListing(listed row) {
	if s.flags.has(flagListed) {
		// A revisit row lacks what another row of the same capture has.
		s.status, s.mime = cmp.Or(s.status, listed.status), cmp.Or(s.mime, listed.mime)
		return
	}
	s.url, s.digest, s.flags = listed.url, listed.digest, s.flags|listed.flags&(flagListed|flagRepeat)
	s.extra.Stamp, s.extra.Address = cmp.Or(s.extra.Stamp, listed.extra.Stamp), cmp.Or(listed.extra.Address, s.extra.Address)
	s.extra.StoredOffset, s.extra.StoredLength = listed.offset, listed.length
	if listed.flags.has(flagServed) {
		s.extra.StoredOffset, s.extra.StoredLength = listed.extra.StoredOffset, listed.extra.StoredLength
	}
}

func joinProvenance(a, b string) string {
	if a == b || a == "" || b == "" {
		return cmp.Or(a, b)
	}
	lines, more := strings.Split(a, "\n"), strings.Split(b, "\n")
	lines[0] = cmp.Or(lines[0], more[0])
	for _, file := range more[1:] {
		if !slices.Contains(lines[1:], file) {
			lines = append(lines, file)
		}
	}
	return strings.Join(lines, "\n")
}

// merged returns rows of one URL key with those of the view's drafts merged in, oldest first.
func (v *View) merged(ctx context.Context, condition string, args ...any) ([]row, error) {
	rows, err := collect(v.rows(ctx, condition+` ORDER BY captured, entry IS NULL, entry, file, number`, args...))
	if err != nil || len(v.drafts) == 0 {
		return rows, err
	}
	type moment struct {
		source string
		at     int64
	}
	var result []row
	var moments []moment
	groups := map[moment][]row{}
	for _, r := range rows {
		m := moment{r.in.source, r.captured.UnixMicro()}
		if groups[m] == nil {
			moments = append(moments, m)
		}
		groups[m] = append(groups[m], r)
	}
	for _, m := range moments {
		for _, c := range merge(groups[m]) {
			result = append(result, c.row)
		}
	}
	return result, nil
}

package diff

import (
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// compareImages looks at the files behind the addresses. It leaves out the images that are shown to be unchanged.
func compareImages(ctx context.Context, r evidence.Reader, from, to evidence.Capture, items []Item) (kept []Item, err error) {
	for _, item := range items {
		whole := true
		for _, side := range []struct {
			value *Value
			root  evidence.Capture
		}{{item.From, from}, {item.To, to}} {
			ok, err := item.find(ctx, r, side.value, side.root)
			if err != nil {
				return nil, err
			}
			whole = whole && ok
		}
		if whole {
			err = item.compareFiles(ctx, r)
		} else if item.Op == Same && len(item.Notes) > 0 {
			item.Op = Uncompared
		}
		if err != nil {
			return nil, err
		}
		if item.Op != Same {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

// find chooses an image's capture as a replay of root does, and reports whether that holds a whole file.
func (item *Item) find(ctx context.Context, r evidence.Reader, v *Value, root evidence.Capture) (bool, error) {
	if v == nil || !weburl.IsWeb(v.URL) {
		return false, nil
	}
	route, err := pick.Follow(ctx, r, root, pick.Request{URL: v.URL})
	if err != nil {
		return false, err
	}
	page := words.Time("page", root.Captured)
	c := route.Capture
	if c == nil || !pick.Readable(*c) {
		item.Notes = append(item.Notes, words.New("diff.image_missing", page))
		return false, nil
	}
	v.Capture = c
	id := words.Text("capture", c.ID)
	if offset := c.Captured.Sub(root.Captured); offset.Abs() > pick.Visit {
		note := "diff.image_later"
		if offset < 0 {
			note = "diff.image_earlier"
		}
		item.Notes = append(item.Notes, words.New(note, page, id, words.Span("offset", offset)))
	}
	switch {
	case c.Status != http.StatusOK:
		item.Notes = append(item.Notes, words.New("diff.image_status", page, id, words.Count("status", c.Status)))
	case c.Truncated || c.Damaged:
		item.Notes = append(item.Notes, words.New("diff.image_broken", id))
	default:
		return true, nil
	}
	return false, nil
}

// compareFiles settles an item for which both versions have a whole file. Until now, its notes can only be of distance.
func (item *Item) compareFiles(ctx context.Context, r evidence.Reader) error {
	from, to := *item.From.Capture, *item.To.Capture
	far, same := len(item.Notes) > 0, from.SHA256 == to.SHA256
	if !same {
		var sums [2]string
		for i, c := range []evidence.Capture{from, to} {
			sum, fault, err := imageSum(ctx, r, c)
			if err != nil {
				return err
			}
			if sums[i] = sum; !fault.IsZero() {
				item.open(fault)
				return nil
			}
		}
		same = sums[0] == sums[1]
	}
	switch {
	case !same:
		item.Op, item.Noise = Replaced, ""
		item.Notes = append([]evidence.Message{words.New("diff.image_differs", words.Text("from", from.ID), words.Text("to", to.ID))}, item.Notes...)
	case from.ID == to.ID:
		item.open(words.New("diff.image_once", words.Text("capture", from.ID)))
	case far:
		item.open(words.New("diff.image_same_far"))
	case item.Op == Replaced && item.Noise == "":
		item.Noise = noises[sameFile]
	}
	if item.From.Text != item.To.Text && item.Op != Same {
		item.Noise = ""
	}
	return nil
}

// open says why the files leave a change open.
func (item *Item) open(why evidence.Message) {
	if item.Notes = append([]evidence.Message{why}, item.Notes...); item.Op == Same {
		item.Op = Uncompared
	}
}

// imageSum hashes a body with its content coding undone, or says why it is no image.
func imageSum(ctx context.Context, r evidence.Reader, c evidence.Capture) (sum string, fault evidence.Message, err error) {
	response, err := r.Open(ctx, c)
	if err != nil {
		return "", fault, err
	}
	defer response.Body.Close()
	hash := sha256.New()
	var start strings.Builder
	_, err = io.Copy(io.MultiWriter(hash, &start), io.LimitReader(response.Body, markup.SniffLength))
	if err == nil {
		_, err = io.CopyN(hash, response.Body, maxImage)
	}
	switch id := words.Text("capture", c.ID); {
	case err != io.EOF: //nolint:errorlint // a body that breaks off may wrap it
		fault = words.New("diff.image_broken", id)
	case markup.LooksLikeHTML([]byte(start.String())):
		fault = words.New("diff.image_is_page", id)
	}
	return string(hash.Sum(nil)), fault, ctx.Err()
}

// maxImage stops a body that unpacks without end.
const maxImage = 1 << 30

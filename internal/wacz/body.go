package wacz

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strconv"
	"strings"
)

// BodyQuery spells a request's body as the query by which players tell requests to one URL apart.
func BodyQuery(contentType string, body []byte) string {
	q := query{seen: map[string]int{}}
	switch kind, params, _ := mime.ParseMediaType(contentType); kind {
	case "application/x-www-form-urlencoded":
		return string(body)
	case "application/json", "text/plain":
		if json.Valid(body) {
			q.addJSON(json.NewDecoder(bytes.NewReader(body)), "")
		}
	case "multipart/form-data":
		parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
		for part, err := parts.NextRawPart(); err == nil; part, err = parts.NextRawPart() {
			if value, _ := io.ReadAll(part); part.FileName() == "" {
				q.add(part.FormName(), string(value))
			}
		}
	default:
		return "__wb_post_data=" + base64.StdEncoding.EncodeToString(body)
	}
	return strings.Join(q.pairs, "&")
}

type query struct {
	pairs []string
	seen  map[string]int
}

// formEscapes are the two characters on which Go and a browser's URLSearchParams disagree.
var formEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

func (q *query) add(name, value string) {
	if value == "" {
		return
	}
	if q.seen[name]++; q.seen[name] > 1 {
		name += "." + strconv.Itoa(q.seen[name]) + "_"
	}
	q.pairs = append(q.pairs, formEscapes.Replace(url.QueryEscape(name)+"="+url.QueryEscape(value)))
}

// addJSON adds each plain value of valid JSON under its nearest key, in the order written.
func (q *query) addJSON(d *json.Decoder, key string) {
	token, _ := d.Token()
	switch value := token.(type) {
	case json.Delim:
		for d.More() {
			if value == '{' {
				name, _ := d.Token()
				key, _ = name.(string)
			}
			q.addJSON(d, key)
		}
		_, _ = d.Token()
	case nil:
		q.add(key, "null")
	case float64:
		q.add(key, strconv.FormatFloat(value, 'f', -1, 64))
	default:
		q.add(key, fmt.Sprint(value))
	}
}

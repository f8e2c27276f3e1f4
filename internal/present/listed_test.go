package present

import (
	"reflect"
	"testing"
	"time"

	"github.com/befund/befund/evidence"
)

func ordinaryRow() *evidence.Capture {
	return &evidence.Capture{
		ID: "A0001-2.1", URL: "http://a.example/?a&<b>", URLKey: "example,a)/", Captured: time.Date(2019, 3, 14, 9, 30, 0, 0, time.UTC), Status: 200,
		Source: "wayback", Acquisition: "A0001", Method: "GET", Digest: "sha1:00", Archived: &evidence.Archived{URL: "u", Listed: true, Length: 9},
	}
}

// Every field is changed in turn, so that one which is added later cannot get lost.
func TestListedRowsAreEncodedAsAllOthers(t *testing.T) {
	if _, ok := appendListed(nil, ordinaryRow()); !ok {
		t.Fatal("an ordinary row does not take the short way")
	}
	for _, part := range []func(*evidence.Capture) any{func(c *evidence.Capture) any { return c }, func(c *evidence.Capture) any { return c.Archived }} {
		for i := range reflect.TypeOf(part(ordinaryRow())).Elem().NumField() {
			for _, text := range []string{"", "x", `"`, "\u202e"} {
				c := ordinaryRow()
				switch field := reflect.ValueOf(part(c)).Elem().Field(i); field.Kind() {
				case reflect.String:
					field.SetString(text)
				case reflect.Bool:
					field.SetBool(text != "")
				case reflect.Int, reflect.Int64:
					field.SetInt(int64(len(text)))
				case reflect.Slice:
					field.Set(reflect.MakeSlice(field.Type(), 1, 1))
				}
				want, _ := encode(c, "")
				if got, ok := appendListed(nil, c); ok && string(got) != string(want) {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			}
		}
	}
}

package wayback_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/wayback"
)

func ExampleOpen() {
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "org,example)/ 20190314093000 https://example.org/ text/html 200 3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ 512")
	}))
	defer index.Close()
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "case")
	check(err)
	defer os.RemoveAll(dir)
	c, err := evidence.OpenOrCreate(dir, evidence.Options{})
	check(err)
	defer c.Close()

	draft, err := c.Begin(ctx)
	check(err)
	defer draft.Discard()
	records, err := draft.Create(".warc.gz", evidence.RoleRecords)
	check(err)
	client, err := wayback.Open("wayback:"+index.URL, records, wayback.Options{})
	check(err)
	defer client.Close()
	query, err := client.List(ctx, evidence.Scope{URL: "https://example.org/"}, "")
	check(err)
	_, err = draft.Commit(evidence.Act{Action: evidence.ActionFetch, Source: client.Name()})
	check(err)

	view, err := c.View(ctx)
	check(err)
	captures, err := view.Captures(ctx, "https://example.org/")
	check(err)
	fmt.Println(query.Outcome, captures[0].Captured, captures[0].Held)
	// Output: answered 2019-03-14 09:30:00 +0000 UTC false
}

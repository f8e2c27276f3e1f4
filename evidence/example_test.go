package evidence_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/befund/befund/evidence"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "supplied.warc")
	_ = os.WriteFile(file, []byte("WARC/1.1\r\nWARC-Type: resource\r\nWARC-Record-ID: <urn:example:1>\r\n"+
		"WARC-Target-URI: http://shop.example/\r\nWARC-Date: 2019-03-14T09:30:00Z\r\n"+
		"Content-Type: text/plain\r\nContent-Length: 5\r\n\r\nhello\r\n\r\n"), 0o600)

	c, err := evidence.OpenOrCreate(filepath.Join(dir, "case"), evidence.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Import(ctx, file, evidence.ImportOptions{From: "the claimant"}); err != nil {
		log.Fatal(err)
	}
	view, err := c.View(ctx)
	if err != nil {
		log.Fatal(err)
	}
	captures, _ := view.Captures(ctx, "http://shop.example/")
	fmt.Println(captures[0].ID, captures[0].Captured)

	result, _ := evidence.Verify(ctx, os.DirFS(c.Dir()), evidence.VerifyOptions{})
	fmt.Println("intact:", result.Intact(), "entries without a stamp:", result.Pending)
	// Output:
	// A0001-1 2019-03-14 09:30:00 +0000 UTC
	// intact: true entries without a stamp: 1
}

package coherence_test

import (
	"context"
	"fmt"
	"log"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/memcase"
)

func ExampleJudge() {
	var c memcase.Case // any evidence.Reader will do, such as the view of a case
	root := c.Add("https://shop.example/", "2019-03-14T09:30:00Z", 200, `<img src="logo.png"><img src="offer.png">`, "Content-Type: text/html")
	c.Add("https://shop.example/logo.png", "2021-01-01T00:00:00Z", 200, "logo", "Last-Modified: Mon, 01 Jan 2018 12:00:00 GMT")
	c.Add("https://shop.example/offer.png", "2019-04-01T00:00:00Z", 200, "offer", "Last-Modified: Wed, 20 Mar 2019 12:00:00 GMT")

	page, err := coherence.Judge(context.Background(), &c, *root, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range page.Elements {
		fmt.Println(e.URL, e.State, e.Rule)
	}
	// Output:
	// https://shop.example/logo.png coherent bracket
	// https://shop.example/offer.png violative newer
}

package stamp_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/befund/befund/evidence/stamp"
)

// The local authority needs no network. For a stamp that someone else attests, use [stamp.Remote] or [stamp.Defaults].
func Example() {
	keyDir, err := os.MkdirTemp("", "keys")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(keyDir)
	authority, err := stamp.Local(keyDir)
	if err != nil {
		log.Fatal(err)
	}
	reply, err := authority.Stamp(context.Background(), sha256.Sum256([]byte("the offer")))
	if err != nil {
		log.Fatal(err)
	}

	trust, err := stamp.LoadTrust()
	if err != nil {
		log.Fatal(err)
	}
	for _, text := range []string{"the offer", "another offer"} {
		result, err := stamp.Verify(reply, strings.NewReader(text), trust, time.Now())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s, self-issued: %t\n", text, result.Verdict, result.SelfIssued)
	}
	// Output:
	// the offer: untrusted, self-issued: true
	// another offer: invalid, self-issued: true
}

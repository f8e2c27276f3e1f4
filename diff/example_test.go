package diff_test

import (
	"fmt"

	"github.com/befund/befund/diff"
)

func ExampleText() {
	r := diff.Text("The price is 1.299,00 € with free delivery.", "The price is 1.499,00 € with delivery.")
	fmt.Printf("removed %q, added %q\n", r.Removed, r.Added)
	// Output: removed ["1.299,00" "free"], added ["1.499,00"]
}

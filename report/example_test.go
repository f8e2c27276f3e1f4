package report_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/report"
)

// Set each report of a case again, in German.
func Example() {
	c, err := evidence.Open("befund-case", evidence.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer c.Close()
	for _, entry := range must(c.View(context.Background())).Chain() {
		for _, file := range entry.FilesOf(evidence.RoleFindings) {
			r := must(report.Read(must(c.ReadFile(file))))
			r.Lang, r.Stamped = "de", false
			_ = os.WriteFile(filepath.Join(os.TempDir(), r.ID+".pdf"), must(r.PDF(c, report.Options{})), 0o600)
		}
	}
}

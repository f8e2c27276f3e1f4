package usecase

import (
	"strings"
	"testing"

	"github.com/befund/befund/internal/archivetest"
)

func TestACaptureThatDoesNotPlayIsNoFirstSighting(t *testing.T) {
	a := archivetest.Start(t)
	a.Add(pump, "20010101000000", 200, "<p>A magnetic bearing.", htmlType).Unplayable = true
	a.Add(pump, "20020101000000", 200, "<p>A magnetic bearing.", htmlType)
	found := newFetching(t).date(archiveAsk(a.Wayback, pump, ""), bearing)
	if datedAs(t, found, "2002-01 2002-01"); !strings.Contains(found.Cautions[len(found.Cautions)-1].String(), "did not serve") {
		t.Error(found.Cautions)
	}
}

func TestJumpsToACaptureOnItsWayDoNotFetchItAgain(t *testing.T) {
	a := pumpArchive(t, 1, 1, 2001)
	for _, year := range []string{"1998", "1999", "2000"} {
		a.Add(pump, year+"0101000000", 200, "<p>"+year, htmlType).Unplayable = true
	}
	datedAs(t, newFetching(t).date(archiveAsk(a.Wayback, pump, ""), bearing), "2001-01 2001-01")
	if asked := a.Requests("20010101000000id_/"); len(asked) != 1 {
		t.Error(asked)
	}
}

package viewer

import (
	"strconv"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/wayback"
)

const urlsPerPage = 100

// startPage lists what there is to look at.
type startPage struct {
	URLs []wayback.URL
	// Previous and Next are the numbers of the neighbouring pages, where there are any.
	Previous, Next string
}

func start(p *page) error {
	filter := wayback.URLFilter{Words: strings.Fields(p.Param("q"))}
	// Without a search, the elements of pages would bury the pages.
	pagesOnly := p.Param("all") == "" && len(filter.Words) == 0
	if pagesOnly {
		filter.MIME = []string{"html", "pdf"}
	}
	number, _ := strconv.Atoi(p.Param("page"))
	number = min(max(number, 1), 1_000_000)
	var list startPage
	skip := (number - 1) * urlsPerPage
	for u, err := range wayback.URLsOf(p.view.Within(p.ctx, evidence.Scope{}, p.source), filter) {
		if err != nil {
			return err
		}
		if pagesOnly && u.Successful == 0 {
			continue
		}
		if len(list.URLs) == urlsPerPage {
			list.Next = strconv.Itoa(number + 1)
			break
		}
		if skip--; skip < 0 {
			list.URLs = append(list.URLs, u)
		}
	}
	if number > 1 {
		list.Previous = strconv.Itoa(number - 1)
	}
	p.template, p.Title, p.Body = "start.html", p.T("start"), list
	return nil
}

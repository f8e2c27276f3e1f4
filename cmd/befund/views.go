package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/wayback"
)

func (a *app) sources() *cobra.Command {
	var v viewFlags
	cmd := a.pictureVerb("views.help.sources.", "sources [URL]", &v, func(ctx context.Context, run *usecase.Run, out *present.Printer) error {
		listed, err := run.List(ctx, v.ViewAsk)
		if err != nil {
			return err
		}
		view := out.View(listed.Listing, v.csv)
		sources, err := listed.Sources(ctx, v.each(view.Origin))
		if err != nil {
			return err
		}
		return view.Sources(sources, v.totals)
	})
	cmd.Flags().BoolVar(&v.totals, "totals", false, a.say("views.flag.totals"))
	return cmd
}

func (a *app) summary() *cobra.Command {
	var v viewFlags
	return a.pictureVerb("views.help.summary.", "summary [URL]", &v, func(ctx context.Context, run *usecase.Run, out *present.Printer) error {
		listing, summary, err := run.Summary(ctx, v.ViewAsk)
		if err != nil {
			return err
		}
		return out.View(listing, v.csv).Summary(summary)
	})
}

func (a *app) sitemap() *cobra.Command {
	var v viewFlags
	var depth int
	cmd := a.pictureVerb("views.help.sitemap.", "sitemap [URL]", &v, func(ctx context.Context, run *usecase.Run, out *present.Printer) error {
		listing, sitemap, err := run.Sitemap(ctx, v.ViewAsk, depth)
		if err != nil {
			return err
		}
		return out.View(listing, v.csv).Sitemap(sitemap)
	})
	cmd.Flags().IntVar(&depth, "depth", 3, a.say("views.flag.depth"))
	return cmd
}

func (a *app) urls() *cobra.Command {
	var v viewFlags
	var filter wayback.URLFilter
	cmd := a.viewVerb("views.help.urls.", "urls [URL]", cobra.MaximumNArgs(1), &v, func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		v.URL, filter.Words = first(args), strings.Fields(strings.Join(filter.Words, " "))
		listed, err := run.ListSite(ctx, v.ViewAsk)
		if err != nil {
			return err
		}
		return out.View(listed.Listing, v.csv).URLs(listed.URLs(ctx, filter), len(filter.Words)+len(filter.MIME) > 0)
	})
	cmd.Flags().StringArrayVar(&filter.Words, "filter", nil, a.say("views.flag.filter"))
	cmd.Flags().StringSliceVar(&filter.MIME, "mime", nil, a.say("views.flag.mime"))
	return cmd
}

func (a *app) search() *cobra.Command {
	var v viewFlags
	var search evidence.Search
	cmd := a.viewVerb("views.help.search.", "search TEXT [URL]", cobra.RangeArgs(1, 2), &v, func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		search.Text, v.URL = args[0], first(args[1:])
		listing, found, err := run.Search(ctx, v.ViewAsk, search)
		if err != nil {
			return err
		}
		return out.View(listing, v.csv).Found(found)
	})
	cmd.Flags().BoolVarP(&search.WholeWords, "whole-words", "w", false, a.say("views.flag.whole"))
	cmd.Flags().IntVar(&search.Limit, "limit", 100, a.say("views.flag.limit"))
	return cmd
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) trustList() *cobra.Command {
	var request usecase.ListRequest
	cmd := a.verb("trust.help.", "trustlist [FILE...]", cobra.ArbitraryArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		request.Files = args
		lists, err := run.TrustLists(ctx, request)
		if err != nil {
			return err
		}
		return out.TrustedLists(lists)
	})
	cmd.Flags().BoolVar(&request.Fetch, "fetch", false, a.say("trust.flag.fetch"))
	cmd.Flags().StringVar(&request.URL, "url", "", a.say("trust.flag.url"))
	cmd.Flags().StringSliceVar(&request.Territories, "territory", nil, a.say("trust.flag.territory"))
	return cmd
}

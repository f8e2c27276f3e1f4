package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) cat() *cobra.Command {
	var ask usecase.Ask
	cmd := a.verb("help.cat.", "cat URL", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		choice, response, err := run.Cat(ctx, ask)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return out.Body(choice, response)
	})
	a.pageFlags(cmd, &ask)
	return cmd
}

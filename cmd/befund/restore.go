package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) restore() *cobra.Command {
	var ask usecase.RestoreAsk
	cmd := a.verb("restore.help.", "restore URL -o DIR", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		ask.URL = first(args)
		manifest, err := run.Restore(ctx, ask)
		if err != nil {
			return err
		}
		return out.Restored(ask.Dir, manifest)
	})
	f := cmd.Flags()
	f.StringVar(&ask.At, "at", "", a.say("help.flag.at"))
	f.StringVarP(&ask.Dir, "output", "o", "", a.say("restore.flag.output"))
	f.BoolVar(&ask.NotAfter, "not-after", false, a.say("restore.flag.not_after"))
	f.IntVar(&ask.MaxURLs, "max-urls", 5000, a.say("restore.flag.max_urls"))
	a.sourceFlags(cmd, &ask.Ask)
	return cmd
}

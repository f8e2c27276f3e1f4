package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) replay() *cobra.Command {
	var ask usecase.Ask
	var options usecase.ReplayOptions
	var sealed bool
	cmd := a.verb("viewer.replay.", "replay [URL]", cobra.MaximumNArgs(1), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		if ask.URL = first(args); !sealed {
			return run.Replay(ctx, ask, options, out.Replaying)
		}
		choice, v, err := run.ReplaySealed(ctx, ask, options)
		if err != nil {
			return err
		}
		return out.Sealed(choice.Root, v)
	})
	f := cmd.Flags()
	f.StringVar(&options.Listen, "listen", "", a.say("viewer.flag.listen"))
	f.BoolVar(&options.NoScripts, "no-scripts", false, a.say("viewer.flag.no_scripts"))
	f.BoolVar(&sealed, "sealed", false, a.say("viewer.flag.sealed"))
	a.pageFlags(cmd, &ask)
	return cmd
}

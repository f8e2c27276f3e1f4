package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) diff() *cobra.Command {
	var (
		c             usecase.Comparing
		shared        usecase.Ask
		rendered, all bool
		cmd           *cobra.Command
	)
	cmd = a.verb("diff.verb.", "diff URL [URL] --from DATE [--to DATE]", cobra.MaximumNArgs(2), func(ctx context.Context, run *usecase.Run, out *present.Printer, args []string) error {
		if c.To.URL = first(args); len(args) == 2 {
			c.From.URL, c.To.URL = args[0], args[1]
		}
		c.From.Source, c.To.Source, c.Sources = cmp.Or(c.From.Source, shared.Source), cmp.Or(c.To.Source, shared.Source), shared.Sources
		if rendered {
			c.Options.Scripts = diff.Instead
		} else if cmd.Flags().Changed("rendered") {
			c.Options.Scripts = diff.Never
		}
		change, err := run.Diff(ctx, c)
		if err != nil {
			return err
		}
		return out.Diff(change, all)
	})
	f := cmd.Flags()
	f.StringVar(&c.From.At, "from", "", a.say("help.flag.diff_from"))
	f.StringVar(&c.To.At, "to", "", a.say("help.flag.diff_to"))
	f.StringVar(&c.From.Capture, "from-capture", "", a.say("diff.flag.from_capture"))
	f.StringVar(&c.To.Capture, "to-capture", "", a.say("diff.flag.to_capture"))
	f.StringVar(&c.From.Source, "from-source", "", a.say("diff.flag.from_source"))
	f.StringVar(&c.To.Source, "to-source", "", a.say("diff.flag.to_source"))
	f.StringVar(&c.Options.Select, "select", "", a.say("diff.flag.select"))
	f.BoolVar(&rendered, "rendered", false, a.say("diff.flag.rendered"))
	f.BoolVar(&c.Options.Visual, "visual", false, a.say("diff.flag.visual"))
	f.BoolVar(&c.Options.Source, "code", false, a.say("diff.flag.code"))
	f.BoolVar(&all, "all", false, a.say("diff.flag.all"))
	f.StringVarP(&c.Output, "output", "o", "", a.say("diff.flag.output"))
	a.sourceFlags(cmd, &shared)
	return cmd
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) initCase() *cobra.Command {
	var cmd *cobra.Command
	cmd = a.verb("help.init.", "init", cobra.NoArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, _ []string) error {
		entry, err := run.Init(ctx, func(d *evidence.Details) {
			for name, field := range map[string]*string{"title": &d.Title, "file-number": &d.FileNumber, "court": &d.Court, "examiner": &d.Examiner} {
				if f := cmd.Flag(name); f.Changed {
					*field = f.Value.String()
				}
			}
		})
		if err != nil {
			return err
		}
		return out.Details(entry)
	})
	cmd.Flags().String("title", "", a.say("help.flag.title"))
	cmd.Flags().String("file-number", "", a.say("help.flag.file_number"))
	cmd.Flags().String("court", "", a.say("help.flag.court"))
	cmd.Flags().String("examiner", "", a.say("help.flag.examiner"))
	return cmd
}

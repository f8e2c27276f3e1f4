package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) export() *cobra.Command {
	var file string
	var part usecase.Part
	cmd := a.verb("bundle.export.", "export -o FILE.wacz", cobra.NoArgs, func(ctx context.Context, run *usecase.Run, out *present.Printer, _ []string) error {
		exported, err := run.Export(ctx, file, part)
		if err != nil {
			return err
		}
		return out.Exported(file, exported)
	})
	f := cmd.Flags()
	f.StringVarP(&file, "output", "o", "", a.say("bundle.flag.output"))
	f.StringSliceVar(&part.Reports, "report", nil, a.say("bundle.flag.report"))
	f.StringSliceVar(&part.Acquisitions, "acquisition", nil, a.say("bundle.flag.acquisition"))
	f.StringArrayVar(&part.URLs, "url", nil, a.say("bundle.flag.url"))
	return cmd
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/befund/befund/internal/present"
	"github.com/befund/befund/internal/usecase"
)

func (a *app) log() *cobra.Command {
	return a.verb("help.log.", "log", cobra.NoArgs, func(_ context.Context, run *usecase.Run, out *present.Printer, _ []string) error {
		log, err := run.Log()
		if err != nil {
			return err
		}
		return out.Log(log)
	})
}

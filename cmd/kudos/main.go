// Command kudos serves likes, and calls a server that does.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// Exit statuses.
const (
	exitFailure = 1 // a failure or a finding
	exitUsage   = 2 // a wrong call
)

// commands is the command line. Each command has its own file, and a method Run(context.Context) error.
type commands struct {
}

// usageError is a wrong call.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(run(os.Args[1:])) }

func newParser() *kong.Kong {
	return kong.Must(&commands{}, kong.Name("kudos"), kong.DefaultEnvars("KUDOS"),
		kong.Description("Exact, durable likes and reactions over REST."))
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	call, err := newParser().Parse(args)
	if err != nil {
		err = usagef("%w; see kudos --help", err)
	} else {
		call.BindTo(ctx, (*context.Context)(nil))
		err = call.Run()
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "kudos:", err)
	if errors.As(err, &usageError{}) {
		return exitUsage
	}
	return exitFailure
}

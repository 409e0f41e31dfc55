// Command kudos-bench checks that Kudos is exact, durable and fast, from the outside.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/faults"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/survey"
)

// Exit statuses.
const (
	exitFailure = 1 // a failure or a finding
	exitUsage   = 2 // a wrong call
)

type commands struct {
	Speed  speedCommand  `cmd:"" help:"Run the same loads on Kudos and on the usual designs."`
	Faults faultsCommand `cmd:"" help:"Kill, freeze and cut off processes under load, and check the promises."`
	Survey surveyCommand `cmd:"" help:"Time every route, client call and command."`
	Serve  serveCommand  `cmd:"" hidden:""`
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	call, err := kong.Must(&commands{}, kong.Name("kudos-bench"),
		kong.Description("Check that Kudos is exact, durable and fast. Run it from a checkout."),
		kong.Vars{"faults": faults.Names(), "sections": survey.Sections()}).Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "kudos-bench: %v; see kudos-bench --help\n", err)
		return exitUsage
	}
	forgetKudosVariables()
	call.BindTo(ctx, (*context.Context)(nil))
	if err := call.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "kudos-bench:", err)
		return exitFailure
	}
	return 0
}

// forgetKudosVariables keeps the user's settings from the servers that we start: with KUDOS_HBASE
// set, one would write its load to a real table.
func forgetKudosVariables() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "KUDOS_") {
			_ = os.Unsetenv(name)
		}
	}
}

package main

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

func newParser() *kong.Kong {
	return kong.Must(&commands{}, kong.Name("kudos"), kong.Description(description),
		kong.DefaultEnvars("KUDOS"), kong.Vars{"version": "kudos " + version()},
		kong.TypeMapper(reflect.TypeFor[string](), kong.MapperFunc(decodeVerbatim)),
		kong.TypeMapper(reflect.TypeFor[time.Time](), kong.MapperFunc(decodeTime)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 120}))
}

// decodeVerbatim replaces kong's mapper of strings, which goes through JSON and so would turn
// different ids that are not UTF-8 into one valid id.
func decodeVerbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(token.String())
	}
	return err
}

// decodeTime also takes a bare date, as its midnight in UTC.
func decodeTime(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("time")
	if err != nil {
		return err
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, token.String()); err == nil {
			target.Set(reflect.ValueOf(at))
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2026-01-31T09:00:00Z, or a date such as 2026-01-31", token.String())
}

// forgetEmptyVariables lets a template leave a setting blank, which kong would take as a value.
// KUDOS_SPACES stays, so that keys add can refuse it rather than open every space.
func forgetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "KUDOS_") && name != "KUDOS_SPACES" {
			_ = os.Unsetenv(name) // never fails for a name that is set
		}
	}
}

// withAliases lets "kudos", "kudos help like" and "kudos version" do what people expect of them.
func withAliases(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help" || args[0] == "version":
		return slices.Concat(args[1:], []string{"--" + args[0]})
	}
	return args
}

func wrongCall(err error) error {
	command := "kudos"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	text := strings.TrimSuffix(err.Error(), "?")
	flag, _, _ := strings.Cut(text, ",")
	switch unknown := strings.HasPrefix(text, "unknown flag -"); {
	case unknown && command == "kudos":
		text = flag + "; flags go after the command"
	case unknown && !strings.HasPrefix(text, "unknown flag --"):
		text = flag + "; put -- before ids that start with a dash"
	}
	return usagef("%s; see %s --help", text, command)
}

package stack

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const kudosReady = "Kudos is listening on "

var kudosURL = regexp.MustCompile(kudosReady + `(https?://(\S+))`)

// Kudos is one node of kudos serve.
type Kudos struct {
	*Process
	Addr, URL string
	Data      string // its --data

	binary string
}

// BuildKudos returns the path of the kudos command, built from the checkout with these go flags.
func BuildKudos(ctx context.Context, flags ...string) (string, error) {
	return Build(ctx, "kudos", "./cmd/kudos", flags...)
}

// StartKudos runs binary's serve command with these flags. Unless they say otherwise, it listens
// on a free port and keeps its data under dir.
func StartKudos(ctx context.Context, binary, dir string, flags ...string) (*Kudos, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	k := &Kudos{
		Process: &Process{Dir: dir, name: "kudos", ready: kudosReady},
		Addr:    address(port), Data: filepath.Join(dir, "data"), binary: binary,
	}
	if err := k.RestartWith(ctx, flags...); err != nil {
		return nil, err
	}
	return k, nil
}

// RestartWith is Restart with other flags. Nothing else may use k meanwhile.
func (k *Kudos) RestartWith(ctx context.Context, flags ...string) error {
	k.argv = append([]string{k.binary, "serve"}, flags...)
	for flag, value := range map[string]string{"--listen": k.Addr, "--data": k.Data} {
		given := func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") }
		if !slices.ContainsFunc(flags, given) {
			k.argv = append(k.argv, flag, value)
		}
	}
	if err := k.Restart(ctx); err != nil {
		return err
	}
	for _, match := range kudosURL.FindAllSubmatch(k.Log(), -1) {
		k.URL, k.Addr = string(match[1]), string(match[2])
	}
	return nil
}

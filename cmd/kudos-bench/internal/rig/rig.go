// Package rig starts Kudos on loopback for a benchmark or a fault run, embedded or on the full stack.
package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kudos-kv/kudos/pkg/stack"
)

// Options are the flags that choose what to start.
type Options struct {
	Stack string `enum:"embedded,full" default:"embedded" help:"One embedded process, or nodes on HBase, Redis and a NATS cluster (${enum})."`
	Kudos string `type:"existingfile" placeholder:"BINARY" help:"Run this kudos, not one built from the checkout."`
	Dir   string `type:"existingdir" help:"Put the data under this folder, not the temporary one. Its disk is the one measured."`
}

// Full reports whether Kudos runs on external backends.
func (o Options) Full() bool { return o.Stack == "full" }

// Prepare builds Kudos unless it was given, and makes Dir a new folder, which the caller removes.
func (o *Options) Prepare(ctx context.Context) (err error) {
	if o.Kudos == "" {
		if o.Kudos, err = stack.BuildKudos(ctx); err != nil {
			return fmt.Errorf("%w\nor name a binary with --kudos", err)
		}
	}
	o.Dir, err = os.MkdirTemp(o.Dir, "kudos-bench-")
	return err
}

// Command returns a kudos command that calls a server.
func (o Options) Command(ctx context.Context, server, key string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, o.Kudos, args...)
	cmd.Env = append(os.Environ(), "KUDOS_SERVER="+server, "KUDOS_KEY="+key)
	return cmd
}

// Finish runs a command to its end. An error carries what it printed on stderr.
func Finish(cmd *exec.Cmd) error {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("kudos %s: %w: %s", cmd.Args[1], err, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// A Shape says how a rig is put together.
type Shape struct {
	Nodes    int      // on the full stack; at least one
	Flags    []string // for kudos serve
	Cuttable bool     // backends are reached through Links
}

// A Rig is a running deployment.
type Rig struct {
	Nodes    []*Node
	Backends *stack.Backends // nil when embedded
	ToHBase  *Link           // from every node to the region server, if Cuttable

	links []*Link
}

// A Node is one kudos serve. Its links are set if the rig is Cuttable.
type Node struct {
	*stack.Kudos
	ToRedis *Link
	ToNATS  []*Link // one for each server
}

// Start starts a deployment under o.Dir, which Prepare has made.
func Start(ctx context.Context, o Options, shape Shape) (*Rig, error) {
	r := &Rig{}
	if err := r.start(ctx, o, shape); err != nil {
		r.Stop()
		return nil, err
	}
	return r, nil
}

func (r *Rig) start(ctx context.Context, o Options, shape Shape) (err error) {
	nodes := 1
	if o.Full() {
		nodes = cmp.Or(shape.Nodes, 1)
		if shape.Cuttable {
			err = r.startCuttableBackends(ctx, o.Dir)
		} else {
			r.Backends, err = stack.StartBackends(ctx, o.Dir)
		}
	}
	for i := 0; err == nil && i < nodes; i++ {
		err = r.startNode(ctx, o, shape, i)
	}
	return err
}

func (r *Rig) startNode(ctx context.Context, o Options, shape Shape, i int) (err error) {
	node, flags := &Node{}, shape.Flags
	if o.Full() {
		seen := r.Backends
		if shape.Cuttable {
			if seen, err = r.throughLinks(node); err != nil {
				return err
			}
		}
		flags = seen.Flags(flags...)
	}
	if node.Kudos, err = stack.StartKudos(ctx, o.Kudos, filepath.Join(o.Dir, fmt.Sprint("node", i)), flags...); err == nil {
		r.Nodes = append(r.Nodes, node)
	}
	return err
}

// Crash kills every process with kill -9, and starts them all again.
func (r *Rig) Crash(ctx context.Context) (err error) {
	r.kill()
	if b := r.Backends; b != nil {
		err = errors.Join(b.HBase.Restart(ctx), b.Redis.Restart(ctx), b.NATS.Restart(ctx))
	}
	for _, node := range r.Nodes {
		err = errors.Join(err, node.Restart(ctx))
	}
	return err
}

// Stop ends every process at once. Nothing will read their data again.
func (r *Rig) Stop() {
	r.kill()
	for _, link := range r.links {
		link.Close()
	}
}

func (r *Rig) kill() {
	for _, node := range r.Nodes {
		node.Kill()
	}
	b := r.Backends
	if b == nil {
		return
	}
	if b.NATS != nil {
		b.NATS.Kill()
	}
	if b.Redis != nil {
		b.Redis.Kill()
	}
	if b.HBase != nil {
		b.HBase.Kill()
	}
}

package stacktest

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/kudos-kv/kudos/pkg/stack"
)

// An HBaseTable is a running HBase and the name of a table that it does not have yet.
type HBaseTable struct {
	*stack.HBase
	Table string
}

var shared struct {
	sync.Mutex
	hbase   *stack.HBase
	tables  int
	janitor io.Closer // kept from the garbage collector, which would close it
}

// HBase returns the one HBase that a package's tests share, since it is slow to start. A test may
// freeze or kill it, if no other runs in parallel; the next test gets it back in working order.
func HBase(t testing.TB) HBaseTable {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	switch {
	case shared.hbase == nil:
		check(t, startSharedHBase(t.Context()))
	case !shared.hbase.Running():
		check(t, shared.hbase.Restart(t.Context()))
	}
	h := shared.hbase
	t.Cleanup(func() {
		h.Thaw()
		showLog(t, h.Process)
	})
	shared.tables++
	return HBaseTable{HBase: h, Table: fmt.Sprint("kudos", shared.tables)}
}

func startSharedHBase(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "kudos-hbase-")
	if err != nil {
		return err
	}
	if shared.janitor, err = startJanitor(dir); err != nil {
		return err
	}
	shared.hbase, err = stack.StartHBase(ctx, dir, stack.HBaseOptions{Quick: true})
	return err
}

// startJanitor clears away the server in dir once the returned pipe closes, as it does when this
// process ends in any way. So no package needs a TestMain.
func startJanitor(dir string) (io.Closer, error) {
	const script = `trap '' INT; read -r _; kill -9 "$(cat "$1/$2")"; sleep 1; rm -rf "$1"`
	cmd := exec.Command("sh", "-c", script, "janitor", dir, stack.PIDFile)
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return pipe, cmd.Start()
}

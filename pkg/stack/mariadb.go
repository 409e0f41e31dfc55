package stack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// MariaDB is a MariaDB server with a row binlog and an empty database, MariaDatabase.
// Its user root has no password.
type MariaDB struct {
	*Process
	Port int
	Addr string
	URL  string // mysql://root@Addr/test, for kudos import
	DSN  string // the same, for go-sql-driver/mysql
}

// MariaDatabase is the database that a new MariaDB has.
const MariaDatabase = "test"

// StartMariaDB starts MariaDB on the data in dir. Further arguments, such as "--skip-log-bin",
// override the defaults.
func StartMariaDB(ctx context.Context, dir string, args ...string) (*MariaDB, error) {
	const howToGet = "apt-get install mariadb-server"
	server, err := Find("mariadbd", howToGet)
	if err != nil {
		return nil, err
	}
	installer, err := Find("mariadb-install-db", howToGet)
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	data, initFile := filepath.Join(dir, "data"), filepath.Join(dir, "init.sql")
	if err := writeFile(initFile, "SET sql_log_bin=0;\nCREATE DATABASE IF NOT EXISTS "+MariaDatabase+";\n"); err != nil {
		return nil, err
	}
	// Servers that share a tmpdir delete each other's temporary tables as they start.
	common := []string{"--no-defaults", "--datadir=" + data, "--tmpdir=" + dir}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if _, err := os.Stat(data); err != nil {
		install := slices.Concat(common, []string{"--auth-root-authentication-method=normal", "--skip-test-db"})
		if _, err := runTool(ctx, dir, installer, install...); err != nil {
			return nil, err
		}
	}
	own := []string{
		"--bind-address=" + loopback, "--port=" + strconv.Itoa(port), "--init-file=" + initFile,
		"--socket=mariadb.sock", // relative, since a socket's path must be short
		"--server-id=1", "--log-bin=binlog", "--binlog-format=ROW", "--character-set-server=utf8mb4",
	}
	m := &MariaDB{
		Process: &Process{
			Dir: dir, name: "mariadb", ready: "ready for connections",
			argv: slices.Concat([]string{server}, common, own, args),
		},
		Port: port, Addr: address(port),
		URL: fmt.Sprintf("mysql://root@%s/%s", address(port), MariaDatabase),
		DSN: fmt.Sprintf("root@tcp(%s)/%s", address(port), MariaDatabase),
	}
	if err := m.Restart(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

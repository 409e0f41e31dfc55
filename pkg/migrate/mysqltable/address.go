// Package mysqltable reads, follows and writes like tables in MySQL and MariaDB.
package mysqltable

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	replica "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"
)

const (
	dialTimeout  = 10 * time.Second
	queryTimeout = 15 * time.Minute // outlasts the recount of a large table
)

// An Address names a database. Printing it never shows the password.
type Address struct {
	user, host, database string
	password             func() string // not a string, which %#v would print
	tls                  *tls.Config
}

// errAddress never quotes what it was given, which may hold a password.
var errAddress = errors.New("give a database as mysql://user@host:port/db, with ?tls=true or ?tls-ca=FILE if need be, " +
	"and its password only in the variable KUDOS_MYSQL_PASSWORD")

// ParseAddress reads mysql://user@host:port/db.
func ParseAddress(text, password string) (Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "mysql" || u.User.Username() == "" || u.Hostname() == "" || len(u.Path) < 2 ||
		u.Fragment != "" || strings.Contains(u.Path, "@") {
		return Address{}, errAddress
	}
	if _, given := u.User.Password(); given {
		return Address{}, errAddress
	}
	a := Address{
		user: u.User.Username(), host: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")), database: u.Path[1:],
		password: func() string { return password },
	}
	a.tls, err = tlsOf(u)
	return a, err
}

func tlsOf(u *url.URL) (*tls.Config, error) {
	query, err := url.ParseQuery(u.RawQuery)
	config := &tls.Config{ServerName: u.Hostname(), MinVersion: tls.VersionTLS12}
	switch {
	case u.RawQuery == "":
		return nil, nil
	case u.RawQuery == "tls=true":
		return config, nil
	case err != nil || len(query) != 1 || !query.Has("tls-ca"):
		return nil, errAddress
	}
	pem, err := os.ReadFile(query.Get("tls-ca"))
	if err != nil {
		return nil, fmt.Errorf("tls-ca: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, errors.New("tls-ca: the file holds no PEM certificate")
	}
	return config, nil
}

func (a Address) String() string { return "mysql://" + a.user + "@" + a.host + "/" + a.database }

func (a Address) open() (*sql.DB, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Net, config.Addr, config.DBName = a.user, a.password(), "tcp", a.host, a.database
	config.TLS, config.Logger = a.tls, &mysql.NopLogger{}
	config.Timeout, config.ReadTimeout, config.WriteTimeout = dialTimeout, queryTimeout, queryTimeout
	config.InterpolateParams = true // one round trip for a statement, not three
	config.ClientFoundRows = true
	config.Params = map[string]string{
		"time_zone":                "'+00:00'",            // TIMESTAMP columns read and write in UTC
		"sql_mode":                 "'STRICT_ALL_TABLES'", // refuse an id rather than cut it
		"autocommit":               "1",
		"innodb_lock_wait_timeout": "5", // let go of our locks, and try again
		"net_write_timeout":        "3600",
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// MySQL's error numbers.
const (
	accessDenied   = 1045
	duplicateKey   = 1062
	binlogUnusable = 1236
)

var (
	// Too many connections, shutdown, lock wait, deadlock, interrupted, killed.
	passingErrors = []uint16{1040, 1053, 1205, 1213, 1317, 1927}
	// NULL, duplicate, range, truncation, collation, bad value, too long, foreign keys, trigger, checks.
	valueErrors = []uint16{1048, 1062, 1264, 1265, 1267, 1270, 1292, 1366, 1406, 1451, 1452, 1644, 3819, 3988, 4025}
)

func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	if e, ok := errors.AsType[*replica.MyError](err); ok {
		return e.Code
	}
	return 0
}

// Temporary reports whether a call into this package may succeed if it is made again.
func Temporary(err error) bool {
	if _, network := errors.AsType[*net.OpError](err); network {
		return true
	}
	for _, lost := range []error{driver.ErrBadConn, mysql.ErrInvalidConn, replica.ErrBadConn, errBinlogLost} {
		if errors.Is(err, lost) {
			return true
		}
	}
	return slices.Contains(passingErrors, errorNumber(err))
}

// quote makes an identifier of any name.
func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// repeat joins n copies of a piece of SQL.
func repeat(piece, separator string, n int) string {
	return strings.Join(slices.Repeat([]string{piece}, n), separator)
}

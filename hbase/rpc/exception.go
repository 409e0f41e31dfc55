package rpc

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tsuna/gohbase/pb"
)

const maxMessage = 200 // a cause goes into logs and the failure stream

var (
	callError = regexp.MustCompile(`(?s)HBase Java exception (\S+):\n(.*)`)
	// HBase quotes rows and cells in these ways. Row keys hold users' ids, which logs must not.
	quotedRow = regexp.MustCompile(`\[.*\]|\b[Rr]ow(=|: | ').*`)
)

// An Exception is a Java exception that a server sent.
type Exception struct {
	Class   string // without its package
	Message string // one short line
}

func (e *Exception) Error() string { return e.Class + ": " + e.Message }

// ExceptionOf translates the exception in a part of a reply. It returns nil for none.
func ExceptionOf(pair *pb.NameBytesPair) error {
	if pair == nil {
		return nil
	}
	return newException(pair.GetName(), string(pair.GetValue()))
}

func parseCallError(err error) error {
	if match := callError.FindStringSubmatch(err.Error()); match != nil {
		return newException(match[1], match[2])
	}
	return err
}

func newException(class, stackTrace string) *Exception {
	line, _, _ := strings.Cut(stackTrace, "\n")
	line = quotedRow.ReplaceAllString(strings.TrimPrefix(line, class+": "), "")
	return &Exception{Class: class[strings.LastIndexAny(class, ".$")+1:], Message: fmt.Sprintf("%.*s", maxMessage, line)}
}

package hbase

import (
	"errors"
	"fmt"

	"github.com/kudos-kv/kudos/hbase/rpc"
	"github.com/kudos-kv/kudos/pkg/store"
)

var (
	errDown     = errors.New("HBase is down") // so do not wait for it
	errClosed   = fmt.Errorf("%w: the store is closed", errDown)
	errNoRegion = errors.New("no HBase server has the row's region open")

	errNoCondition = rejection{errors.New("this HBase ignores the condition of a swap; use 2.4 or later")}
)

// A rejection is a fault of our own finding that sending again cannot cure.
type rejection struct{ error }

// passing lists the exceptions that say nothing about a row. One that is not listed counts as a
// rejection, the safer mistake: a rejected row is retried by itself, while an outage stops all rows.
var passing = map[string]bool{
	// The region has split, merged or moved.
	"NotServingRegionException": true,
	"RegionMovedException":      true,
	"RegionOfflineException":    true,
	"RegionOpeningException":    true,
	"WrongRegionException":      true,
	"UnknownScannerException":   true,
	"ScannerResetException":     true,
	"FileNotFoundException":     true,
	// The server is starting or stopping, or another node is creating the table.
	"ServerNotRunningYetException": true,
	"PleaseHoldException":          true,
	"MasterNotRunningException":    true,
	"MasterStoppedException":       true,
	"RegionServerAbortedException": true,
	"RegionServerStoppedException": true,
	"TableExistsException":         true,
	// It is overloaded or full.
	"CallDroppedException":      true,
	"CallQueueTooBigException":  true,
	"MultiActionResultTooLarge": true,
	"RegionTooBusyException":    true,
	"RetryImmediatelyException": true,
	"RpcThrottlingException":    true,
	"SpaceLimitingException":    true,
	// Its locks, log or file system are in trouble.
	"IOException":                       true,
	"InterruptedIOException":            true,
	"TimeoutIOException":                true,
	"ClosedChannelException":            true,
	"DamagedWALException":               true,
	"DroppedSnapshotException":          true,
	"FailedSyncBeforeLogCloseException": true,
	"WALClosedException":                true,
	"WALSyncTimeoutIOException":         true,
	"RemoteException":                   true,
}

func rejected(err error) bool {
	if exception, ok := errors.AsType[*rpc.Exception](err); ok {
		return !passing[exception.Class]
	}
	return errors.As(err, &rejection{})
}

// worthResending reports whether a failure may pass within moments.
func worthResending(err error) bool { return err != nil && !rejected(err) && !errors.Is(err, errDown) }

// translate gives an error the meaning that package store defines.
func translate(err error) error {
	switch {
	case err == nil:
		return nil
	case rejected(err):
		return fmt.Errorf("HBase refused: %w", err)
	default:
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
}

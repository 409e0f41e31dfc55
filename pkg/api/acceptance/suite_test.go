package acceptance

import (
	"testing"

	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func TestEmbedded(t *testing.T) {
	t.Parallel()
	w := deploy(t, 1)
	suite(w)
	w.run("ASecondServerOnTheSameDataIsRefused", secondServer)
	w.run("ABackupUnderLoadRestores", func(w *world) {
		b := backUpUnderLoad(w)
		w.run("IntoPebble", b.intoPebble)
		w.run("IntoHBase", b.intoHBase)
	})
}

func TestFullStack(t *testing.T) {
	t.Parallel()
	backends := stacktest.Backends(t)
	w := deploy(t, 2, backends.Flags()...)
	w.backends = backends
	w.run("AWriteShowsOnAnotherNodeWithEveryApplierStopped", withoutAppliers)
	w.run("RejectedRowsFailWithTheirCauseAndReplaySafely", rejectedRows)
	w.run("AWrongPairingOfLogAndStoreStopsStartUp", wrongPairing)
	suite(w)
	w.run("ABackupUnderLoadRestoresIntoPebble", func(w *world) { backUpUnderLoad(w).intoPebble(w) })
	w.run("RealRatingsGiveTheKnownAnswersAlsoAfterAFlush", realRatings)
}

// suite is what both stacks promise. Its tests run in turn, since some of them end the nodes.
func suite(w *world) {
	w.run("AFullLogIsBusyAndLosesNothing", fullLog)
	w.run("Cases", cases)
	w.run("BadInputIsRefusedWithItsCause", badInput)
	w.run("OtherSitesPagesAreRefused", foreignPages)
	w.run("Lists", lists)
	w.run("AKindTakenOffTheListCanBeReadAndRemoved", narrowed)
	w.run("AnExpiredCursorOfTheFeedIsGone", expiredCursor)
	w.run("AViralItemIsExactThroughAKill", viralItem)
	w.run("AnErasureResumesAfterAKill", killedErasure)
	w.run("AFeedConsumerEndsWithTheServersStateThroughKills", feedConsumer)
	w.run("APinAppliesOnAllNodesAndSurvivesARestart", pins)
	w.run("AllOfItHoldsAfterSIGTERMAndARestart", cleanRestart)
}

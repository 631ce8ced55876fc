package e2e

import (
	"sync"
	"testing"
)

// TestShipped tries what is under config/ on clusters with nothing installed. They take turns, so that their control
// planes do not starve other scenarios. They start at once, beside the scenarios that run alone and leave the cores idle.
func TestShipped(t *testing.T) {
	var turns sync.WaitGroup
	turns.Go(func() {
		t.Run("kustomize", testKustomize)
		t.Run("helm for one namespace", testHelmForOneNamespace)
		t.Run("migration", testMigration)
		t.Run("samples", testSamples)
		t.Run("metrics", testMetrics)
		t.Run("make cluster", testMakeCluster)
	})
	t.Parallel()
	turns.Wait()
}

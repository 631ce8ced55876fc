package e2e

import (
	"sync"
	"testing"
)

// TestShipped tries what is under config/ on clusters with nothing installed. They take turns, so that their control
// planes do not starve other scenarios. They start at once, beside the scenarios that run alone and leave the cores idle.
// Tests start in the order of their files, and this one must come after TestFallbackOnQuietCluster.
func TestShipped(t *testing.T) {
	var turns sync.WaitGroup
	turns.Go(func() {
		t.Run("kustomize", func(t *testing.T) {
			c := emptyCluster(t, "kustomize")
			t.Run("install", func(t *testing.T) { testKustomize(newScenario(t, c)) })
			t.Run("metrics", func(t *testing.T) { testMetrics(newScenario(t, c)) })
			t.Run("samples", func(t *testing.T) { testSamples(newScenario(t, c)) })
		})
		t.Run("helm for one namespace", testHelmForOneNamespace)
		t.Run("migration", testMigration)
		t.Run("make cluster", testMakeCluster)
	})
	t.Parallel()
	turns.Wait()
}

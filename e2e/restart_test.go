package e2e

import "testing"

// TestRestarts holds the scenarios that end their controller, and change nothing that is cluster-wide.
func TestRestarts(t *testing.T) {
	runApart(t, map[string]func(*scenario){
		"EvacuationSurvivesRestart":                  evacuationSurvivesRestart,
		"FallbackSurvivesRestart":                    fallbackSurvivesRestart,
		"HPAAsATargetHidesNoHPA":                     hpaAsATargetHidesNoHPA,
		"MoveSurvivesFlipsAndKills":                  moveSurvivesFlipsAndKills,
		"SizingDelaySurvivesARestart":                sizingDelaySurvivesARestart,
		"UpgradeInMidMove":                           upgradeInMidMove,
		"UpgradeInMidFallback":                       upgradeInMidFallback,
		"UpgradeOfCopiesAtRest":                      upgradeOfCopiesAtRest,
		"UpgradeOfCopiesInFallback":                  upgradeOfCopiesInFallback,
		"UpgradeOfCopiesInMidRelease":                upgradeOfCopiesInMidRelease,
		"WatchesDoNotGrow":                           watchesDoNotGrow,
		"WorkloadWithoutItsController":               workloadWithoutItsController,
		"UpgradeWhilePaused":                         upgradeWhilePaused,
		"WorkloadWithTheControllerKilledAtEachWrite": workloadWithTheControllerKilledAtEachWrite,
	})
}

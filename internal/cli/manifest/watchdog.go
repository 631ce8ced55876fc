package manifest

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// No limit on its files bounds a kustomization: 30 copy operations in a patch, or 30 replacements, can each double an
// object, and kustomize has neither limits nor a context. So the build is watched, and only the build.
const (
	// mostBuildMiB allows for a large buffer that doubles between two looks, within the 500 MiB that the manual promises.
	mostBuildMiB  = 256
	mostBuildTime = 4 * time.Second
	// lightMiB is the most that a build may allocate in all and count as light. A light one that is slow waits for a remote base, or for a core.
	lightMiB = 256
)

// watched gives a build up if it grows too large. The build cannot be stopped, so the process must then end.
func watched(build func() error) error {
	// The collector tries its best first.
	debug.SetMemoryLimit((mostBuildMiB - 32) << 20)
	done := make(chan error, 1)
	start, before := time.Now(), memoryUse()
	go func() { done <- build() }()
	for ticks := time.Tick(2 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
		}
		switch use := memoryUse(); {
		case use.held > mostBuildMiB<<20:
			return fmt.Errorf("the kustomization takes more than the limit of %d MiB of memory; plan fewer objects at once", mostBuildMiB)
		case time.Since(start) > mostBuildTime && use.allocated-before.allocated > lightMiB<<20:
			return fmt.Errorf("the kustomization takes more than the limit of %s; plan fewer objects at once", mostBuildTime)
		}
	}
}

type memory struct{ held, allocated uint64 }

func memoryUse() memory {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return memory{held: samples[0].Value.Uint64() - samples[1].Value.Uint64(), allocated: samples[2].Value.Uint64()}
}

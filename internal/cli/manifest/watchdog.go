package cli

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The size of a manifest does not bound the work: a kustomization repeats its bases and patches, and each overlay
// its workload. So the work itself is watched. These limits leave room to start and to print within 5 s and 500 MiB.
const (
	// mostMiB allows for a large buffer that doubles between two looks.
	mostMiB  = 256
	mostTime = 4 * time.Second
	// lightMiB is the most that work may allocate in all and count as light. Light work that is slow waits for a cluster, or for a core.
	lightMiB = 256
)

// withinLimits gives work up if it grows too large. The work cannot be stopped, so the process must then end.
func withinLimits(work func() error) error {
	// The collector tries its best first.
	debug.SetMemoryLimit((mostMiB - 32) << 20)
	done := make(chan error, 1)
	start, before := time.Now(), memoryUse()
	go func() { done <- work() }()
	for ticks := time.Tick(2 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
		}
		switch use := memoryUse(); {
		case use.held > mostMiB<<20:
			return fmt.Errorf("the input takes more than the limit of %d MiB of memory; plan fewer objects at once", mostMiB)
		case time.Since(start) > mostTime && use.allocated-before.allocated > lightMiB<<20:
			return fmt.Errorf("the input takes more than the limit of %s; plan fewer objects at once", mostTime)
		}
	}
}

type memory struct{ held, allocated uint64 }

func memoryUse() memory {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return memory{held: samples[0].Value.Uint64() - samples[1].Value.Uint64(), allocated: samples[2].Value.Uint64()}
}

package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

const (
	// mostBuildMiB allows for a large buffer that doubles between two looks, within the 500 MiB that the manual promises.
	mostBuildMiB  = 256
	mostBuildTime = 4 * time.Second
)

// kustomize adds what kubectl's -k would build.
func (in *Input) kustomize() error {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	disk := &checkedDisk{FileSystem: filesys.MakeFsOnDisk()}
	var text []byte
	if err := watched(func() error {
		objects, err := krusty.MakeKustomizer(options).Run(disk, in.Kustomization)
		if err != nil {
			// Kustomize takes a file that it cannot read for a folder, and reports that.
			return cmp.Or(disk.refusal, err)
		}
		text, err = objects.AsYaml()
		return err
	}); err != nil {
		return err
	}
	return in.Add(bytes.NewReader(text), in.Kustomization)
}

// checkedDisk holds the files of a kustomization to the limit on aliases, so that the refusal names the file.
type checkedDisk struct {
	filesys.FileSystem
	room    aliasRoom
	refusal error
}

func (d *checkedDisk) ReadFile(path string) ([]byte, error) {
	data, err := d.FileSystem.ReadFile(path)
	if err == nil {
		d.refusal = cmp.Or(d.refusal, d.room.take(path, data))
	}
	return data, cmp.Or(d.refusal, err)
}

// watched gives a build up if it grows too large. The build cannot be stopped, so the process must then end.
// No limit on its files would do: each of 30 copy operations in a patch can double an object, and kustomize has neither limits nor a context.
func watched(build func() error) error {
	// The collector tries its best first.
	debug.SetMemoryLimit((mostBuildMiB - 32) << 20)
	done, start := make(chan error, 1), time.Now()
	_, before := memoryUse()
	go func() { done <- build() }()
	for ticks := time.Tick(2 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
		}
		// A build that is slow and has allocated little waits for a remote base, or for a core.
		switch held, allocated := memoryUse(); {
		case held > mostBuildMiB<<20:
			return fmt.Errorf("the kustomization takes more than the limit of %d MiB of memory; plan fewer objects at once", mostBuildMiB)
		case time.Since(start) > mostBuildTime && allocated-before > mostBuildMiB<<20:
			return fmt.Errorf("the kustomization takes more than the limit of %s; plan fewer objects at once", mostBuildTime)
		}
	}
}

// memoryUse is what the process holds now, and what it has allocated in all.
func memoryUse() (held, allocated uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64(), samples[2].Value.Uint64()
}

package manifest

import (
	"bytes"
	"cmp"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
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

// checkedDisk holds the files of a kustomization to the limit on aliases.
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

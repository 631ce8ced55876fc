package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// aliasRoom adds up the text that YAML aliases stand for. The parsers limit how many values they expand, but not how long those are.
type aliasRoom struct{ used int }

// take leaves text that is not YAML for the parser to refuse.
func (r *aliasRoom) take(name string, text []byte) error {
	if !bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*') {
		return nil
	}
	anchors := map[*yaml.Node]int{}
	var measure func(*yaml.Node) int
	measure = func(n *yaml.Node) int {
		if n.Kind == yaml.AliasNode {
			r.used += anchors[n.Alias]
			return anchors[n.Alias]
		}
		size := len(n.Value) + 1
		for _, child := range n.Content {
			size = min(size+measure(child), mostMiB<<20+1)
		}
		if n.Anchor != "" {
			anchors[n] = size
		}
		return size
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); r.used <= mostMiB<<20; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return nil
		}
		measure(&document)
	}
	return fmt.Errorf("%s: the YAML aliases stand for more text than the limit of %d MiB", name, mostMiB)
}

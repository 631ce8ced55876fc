package agones

import (
	"fmt"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Key names a counter or a list of game servers. The zero Key names none.
type Key struct {
	Demand v1alpha1.Demand
	Name   string
}

// Unit tells the key from every other. It is empty for none.
func (k Key) Unit() string {
	if k.Name == "" {
		return ""
	}
	return string(k.Demand) + "/" + k.Name
}

// Field is where Agones keeps keys of its kind: counters or lists.
func (k Key) Field() string { return strings.ToLower(string(k.Demand)) + "s" }

func (k Key) String() string { return fmt.Sprintf("%s %q", strings.ToLower(string(k.Demand)), k.Name) }

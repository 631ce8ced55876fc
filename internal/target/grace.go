package target

import (
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/internal/nodes"
)

// A pod with the default grace period has not said that it needs that long. It can do with the 15 s that GKE gives any pod on a spot node, or with 5 s after its preStop sleep.
const leastGrace, afterSleep = 15, 5

var sleepCommand = regexp.MustCompile(`^(\S*sh -c )?(\S*/)?sleep (\d{1,4})s?$`)

func graceOf(pod *unstructured.Unstructured) nodes.Grace {
	g := nodes.Grace{Full: number(pod, "spec", "terminationGracePeriodSeconds")}
	if g.Least = g.Full; g.Full != corev1.DefaultTerminationGracePeriodSeconds {
		return g
	}
	needed := int64(leastGrace)
	for _, container := range append(items(pod, "spec", "containers"), items(pod, "spec", "initContainers")...) {
		if _, hooked, _ := unstructured.NestedFieldNoCopy(container.Object, "lifecycle", "preStop"); !hooked {
			continue
		}
		seconds, sleeps, _ := unstructured.NestedInt64(container.Object, "lifecycle", "preStop", "sleep", "seconds")
		command, _, _ := unstructured.NestedStringSlice(container.Object, "lifecycle", "preStop", "exec", "command")
		if match := sleepCommand.FindStringSubmatch(strings.Join(command, " ")); match != nil {
			seconds, _ = strconv.ParseInt(match[3], 10, 64) // it is at most four digits
		} else if !sleeps {
			// Nothing says how long any other hook takes.
			return g
		}
		needed = max(needed, seconds+afterSleep)
	}
	g.Least = min(needed, g.Full)
	return g
}

package target

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// namesQuota reads the text of a refusal. The API server gives a quota's the reason Forbidden and no cause, as it
// does any other that admission makes. A workload's controller passes each on under the one reason FailedCreate.
func namesQuota(refusal string) bool { return strings.Contains(refusal, "exceeded quota") }

// IsOutOfQuota reports whether a ResourceQuota has refused a request.
func IsOutOfQuota(err error) bool { return apierrors.IsForbidden(err) && namesQuota(err.Error()) }

// Quota is how many of some pods a quota would count.
func Quota(pods []Member) int64 {
	return countFunc(pods, func(m Member) bool { return !m.Gone || m.Terminating })
}

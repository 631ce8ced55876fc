package spec

import (
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // the image has no files of zones

	cron "github.com/netresearch/go-cron"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

// cronParser reads a schedule as a CronJob's is read: with both a day of the month and a day of the week, either is enough.
var cronParser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)

// zoneName leaves out what only this machine's folder of zones may hold, such as localtime and posix/UTC.
var zoneName = regexp.MustCompile(`^([A-Z][-+\w]*(/[A-Z][-+\w]*)*)?$`)

// Window is how a Balancer's windows stand at one time.
type Window struct {
	Open bool
	// Until is when one opens or, while they are open, when they may close. It is zero for never.
	Until time.Time
}

// Windows is a Balancer's windows.
func Windows(b *v1alpha1.Balancer) []v1alpha1.Window {
	return ptr.Deref(Easing(b), v1alpha1.Easing{}).Windows
}

// WindowAt looks at a Balancer's windows. With none it is always open. One that is in error never opens.
func WindowAt(b *v1alpha1.Balancer, now time.Time) (Window, field.ErrorList) {
	var errs field.ErrorList
	var opens, closes time.Time
	for i, w := range Windows(b) {
		length := time.Duration(w.DurationSeconds) * time.Second
		switch start, err := firstStart(field.NewPath("spec", "policy", "easing", "windows").Index(i), w, now.Add(-length)); {
		case err != nil:
			errs = append(errs, err)
		case start.After(now):
			opens = pace.Earliest(opens, start)
		default:
			closes = pace.Earliest(closes, start.Add(length))
		}
	}
	if len(Windows(b)) == 0 || !closes.IsZero() {
		return Window{Open: true, Until: closes}, errs
	}
	return Window{Until: opens}, errs
}

func firstStart(path *field.Path, w v1alpha1.Window, after time.Time) (time.Time, *field.Error) {
	zone, err := time.LoadLocation(w.TimeZone)
	if err != nil || zone == time.Local || !zoneName.MatchString(w.TimeZone) {
		return time.Time{}, field.Invalid(path.Child("timeZone"), w.TimeZone, "must be the IANA name of a time zone, such as Europe/Berlin")
	}
	schedule, err := cronParser.Parse(strings.TrimSpace(w.Start))
	if err != nil {
		return time.Time{}, field.Invalid(path.Child("start"), w.Start, "must be a cron schedule: "+err.Error())
	}
	start := schedule.Next(after.In(zone))
	if start.IsZero() {
		return start, field.Invalid(path.Child("start"), w.Start, "names a day that never comes")
	}
	return start.UTC(), nil
}

package spec

import (
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func with(windows ...v1alpha1.Window) *v1alpha1.Balancer {
	return &v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{Policy: &v1alpha1.Policy{Easing: &v1alpha1.Easing{Windows: windows}}}}
}

func berlin(start string, hours int32) v1alpha1.Window {
	return v1alpha1.Window{Start: start, DurationSeconds: hours * 3600, TimeZone: "Europe/Berlin"}
}

// Berlin's clocks go from 02:00 to 03:00 on 29 March 2026, and from 03:00 back to 02:00 on 25 October. Both are at 01:00 UTC.
func TestAt(t *testing.T) {
	nights := with(berlin("0 22 * * *", 8))
	for _, c := range []struct {
		name       string
		b          *v1alpha1.Balancer
		now, until string
		open       bool
	}{
		{"a second before", nights, "01-15 20:59:59", "01-15 21:00:00", false},
		{"as it opens", nights, "01-15 21:00:00", "01-16 05:00:00", true},
		{"after midnight", nights, "01-16 04:59:59", "01-16 05:00:00", true},
		{"as it closes", nights, "01-16 05:00:00", "01-16 21:00:00", false},
		{"eight real hours over the change in spring", nights, "03-29 02:00:00", "03-29 05:00:00", true},
		{"the first evening of summer time", nights, "03-29 12:00:00", "03-29 20:00:00", false},
		{"eight real hours over the change in autumn", nights, "10-25 02:00:00", "10-25 04:00:00", true},
		{"the first evening of winter time", nights, "10-25 12:00:00", "10-25 21:00:00", false},
		{"a start that the clocks skip", with(berlin("30 2 * * *", 1)), "03-28 12:00:00", "03-29 01:30:00", false},
		{"and while that is open", with(berlin("30 2 * * *", 1)), "03-29 02:15:00", "03-29 02:30:00", true},
		{"a start that comes twice", with(berlin("30 2 * * *", 1)), "10-24 12:00:00", "10-25 00:30:00", false},
		{"over a weekend", with(berlin("0 22 * * 1-5", 8)), "01-17 12:00:00", "01-19 21:00:00", false},
		{"either kind of day", with(berlin("0 0 20 * SAT", 1)), "01-15 12:00:00", "01-16 23:00:00", false},
		{"UTC by default", with(v1alpha1.Window{Start: " @daily ", DurationSeconds: 1}), "01-15 12:00:00", "01-16 00:00:00", false},
		{"the sooner of two", with(berlin("0 22 * * *", 1), berlin("0 18 * * *", 1)), "01-15 12:00:00", "01-15 17:00:00", false},
		{"one of two is enough", with(berlin("0 22 * * *", 1), berlin("0 12 * * *", 2)), "01-15 12:00:00", "01-15 13:00:00", true},
	} {
		now, err := time.Parse(time.DateTime, "2026-"+c.now)
		got, errs := WindowAt(c.b, now)
		if until := got.Until.Format(time.DateTime); err != nil || errs != nil || got.Open != c.open || until != "2026-"+c.until {
			t.Errorf("%s: open %t until %s, errors %v %v", c.name, got.Open, until, errs, err)
		}
	}
	if got, _ := WindowAt(&v1alpha1.Balancer{}, time.Now()); got != (Window{Open: true}) {
		t.Errorf("with no window: %+v", got)
	}
}

// TestUntilIsNeverLate requires that a window neither opens nor closes before the time that was given, around changes of the clocks.
func TestUntilIsNeverLate(t *testing.T) {
	for zone, days := range map[string][]string{
		"Europe/Berlin": {"03-27", "10-23"}, "America/Santiago": {"04-03", "09-04"}, "Australia/Lord_Howe": {"04-03", "10-02"},
	} {
		for _, day := range days {
			for _, start := range []string{"0 0 * * *", "30 0 * * *", "15 2 * * *", "30 2 * * *", "0 3 * * *", "45 23 * * *", "0 */2 * * *"} {
				b := with(v1alpha1.Window{Start: start, DurationSeconds: 2400, TimeZone: zone})
				first, _ := time.Parse(time.DateOnly, "2026-"+day)
				was, _ := WindowAt(b, first)
				opened := 0
				for now := first; now.Before(first.AddDate(0, 0, 4)); now = now.Add(5 * time.Minute) {
					is, _ := WindowAt(b, now)
					if due := !now.Before(was.Until); !is.Until.After(now) || !due && is != was || due && !was.Open && !is.Open {
						t.Fatalf("%s in %s: %+v, and at %s %+v", start, zone, was, now, is)
					}
					if is.Open && !was.Open {
						opened++
					}
					was = is
				}
				if opened < 3 {
					t.Errorf("%s in %s opened %d times in four days", start, zone, opened)
				}
			}
		}
	}
}

func TestABadWindowNeverOpens(t *testing.T) {
	for _, c := range []struct{ start, zone, want string }{
		{"0 25 * * *", "", "windows[1].start"},
		{"0 0 30 2 *", "", "never comes"},
		{"*/0 * * * *", "", "windows[1].start"},
		{"0 0 * * FUNDAY", "", "windows[1].start"},
		{"* * * * *", "Europe/Berlim", "windows[1].timeZone"},
		{"* * * * *", "Local", "windows[1].timeZone"},
		{"* * * * *", "localtime", "windows[1].timeZone"},
		{"* * * * *", "posixrules", "windows[1].timeZone"},
		{"* * * * *", "./UTC", "windows[1].timeZone"},
		{"* * * * *", "../../etc/passwd", "windows[1].timeZone"},
	} {
		now := time.Date(2026, 1, 15, 12, 0, 0, 0, time.UTC)
		got, errs := WindowAt(with(berlin("0 22 * * *", 1), v1alpha1.Window{Start: c.start, DurationSeconds: 86400, TimeZone: c.zone}), now)
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), c.want) || got != (Window{Until: now.Add(9 * time.Hour)}) {
			t.Errorf("%q in %q: %+v, %v", c.start, c.zone, got, errs)
		}
	}
}

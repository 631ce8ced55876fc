package webhooks

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	clock "k8s.io/utils/clock/testing"
)

func TestNoPodIsRefusedForLongerThanTheCap(t *testing.T) {
	for pause, want := range map[time.Duration]bool{5 * time.Second: false, time.Minute: false, time.Hour: true} {
		c := clock.NewFakeClock(time.Unix(0, 0))
		p, refused := patience{10 * time.Minute, cache.NewExpiringWithClock(c)}, true
		for ; refused && c.Now().Unix() <= 600+int64(pause.Seconds()); c.Step(pause) {
			if refused = p.lasts("shop/web", true, c.Now()); !refused && c.Now().Unix() <= 600 {
				t.Errorf("with a try every %s, it goes after %d s", pause, c.Now().Unix())
			}
		}
		if refused != want {
			t.Errorf("with a try every %s: want it still refused %t", pause, want)
		}
	}
}

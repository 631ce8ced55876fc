package cost

import (
	"fmt"
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

func TestCost(t *testing.T) {
	for _, c := range []struct {
		prices [2]string
		// replicas is what each target and the rest request. The first has one more that is stuck.
		replicas [3]int32
		total    int32
		want     string
	}{
		{[2]string{"0.012", "0.036"}, [3]int32{12, 0, 0}, 12, "&{0.144 0.432 67%}"},
		{[2]string{"0.012", "0.036"}, [3]int32{3, 10, 2}, 12, "&{0.468 0.432 -8%}"},
		{[2]string{"10", "10.0001"}, [3]int32{0, 1000, 1}, 1000, "&{10010.1001 10000.1 0%}"},
		{[2]string{"0", "0"}, [3]int32{1, 0, 0}, 1, "&{0 0 0%}"},
		{[2]string{"0.000000001", "999999999.999999999"}, [3]int32{1, 2e9, 0}, 2e9, "&{1999999999999999998.000000001 1999999999999999998 0%}"},
		{[2]string{}, [3]int32{1, 0, 0}, 1, "<nil>"},
	} {
		have := Of([]v1alpha1.Target{{Name: "a", Price: c.prices[0]}, {Name: "b", Price: c.prices[1]}}, &v1alpha1.BalancerStatus{DesiredReplicas: c.total, Targets: []v1alpha1.TargetStatus{
			{Name: "a", RequestedReplicas: c.replicas[0] + 1, StuckReplicas: 1}, {Name: "b", RequestedReplicas: c.replicas[1]}, {Name: "rest", RequestedReplicas: c.replicas[2]},
		}})
		if fmt.Sprint(have) != c.want {
			t.Errorf("%v of %v: want %s, have %v", c.replicas, c.prices, c.want, have)
		}
	}
	if have := Sum(Sum(nil, &v1alpha1.Cost{Hourly: "0.1", DearestHourly: "1"}), &v1alpha1.Cost{Hourly: "0.2", DearestHourly: "0.2"}); fmt.Sprint(have) != "&{0.3 1.2 75%}" {
		t.Errorf("the sum is %v", have)
	}
}

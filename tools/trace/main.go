// Trace prints a made-up week of spot capacity in three zones, as CSV. It is the sample for kubectl balancer replay.
package main

import (
	"fmt"
	"time"

	"github.com/evenkeel/evenkeel/internal/sim"
)

func main() {
	const seed, most = 1, 16
	zones := []string{"spot-a", "spot-b", "spot-c"}
	h := sim.MadeUp(seed, 7*24*time.Hour, most, zones...)
	fmt.Println("time,target,capacity")
	for _, zone := range zones {
		for _, c := range h.Capacity[zone] {
			fmt.Printf("%s,%s,%d\n", h.Began.Add(c.At).Format(time.RFC3339), zone, c.Capacity)
		}
	}
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

var controlPlane = []string{"kube-apiserver", "etcd", "kube-controller-manager", "kube-scheduler", "kwok-controller"}

// report holds the rows of two Markdown tables.
type report struct{ results, cpu []string }

func (r *report) add(measure, result, target string) {
	log.Print(measure, ": ", result)
	r.results = append(r.results, row(measure, result, target))
}

func (r *report) print(w io.Writer, load string) {
	fmt.Fprintf(w, "\n%s with %s, on %d cores (%s) and %.0f GiB, %s/%s.\n",
		strings.TrimSpace(filepath.Base(cmp.Or(*binary, "balancer-controller"))+" "+*args), load,
		runtime.NumCPU(), field("/proc/cpuinfo", "model name"), mebibytes("/proc/meminfo", "MemTotal")/1024, runtime.GOOS, runtime.GOARCH)
	printTable(w, []string{"Measure", "Result", "Target, at 200 Balancers"}, r.results)
	printTable(w, append([]string{"CPU seconds", "elapsed", "controller", "bench"}, controlPlane...), r.cpu)
}

func printTable(w io.Writer, head, rows []string) {
	fmt.Fprintf(w, "\n%s|%s\n%s", row(head...), strings.Repeat("---|", len(head)), strings.Join(rows, ""))
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// countCPU returns a function that reports what each process has used since this call.
func (b *bench) countCPU(during string) (done func()) {
	start, before := time.Now(), b.cpuSeconds()
	return func() {
		cells := []string{during, fmt.Sprintf("%.2f", time.Since(start).Seconds())}
		for i, used := range b.cpuSeconds() {
			cells = append(cells, fmt.Sprintf("%.2f", used-before[i]))
		}
		b.cpu = append(b.cpu, row(cells...))
	}
}

func (b *bench) cpuSeconds() []float64 {
	used := []float64{0, cpuOf("self")}
	if b.controller != nil {
		used[0] = cpuOf(strconv.Itoa(b.controller.PID()))
	}
	for _, name := range controlPlane {
		used = append(used, cpuOf(read(filepath.Join(filepath.Dir(b.AuditLog()), "..", "pids", name+".pid"))))
	}
	return used
}

// cpuOf adds a process's user and system time, which /proc gives in hundredths of a second.
// Here and below, what cannot be read is NaN, and is printed as such.
func cpuOf(pid string) float64 {
	_, stat, _ := strings.Cut(read("/proc/"+pid+"/stat"), ") ")
	if fields := strings.Fields(stat); len(fields) > 12 {
		return (number(fields[11]) + number(fields[12])) / 100
	}
	return math.NaN()
}

func mebibytes(path, name string) float64 {
	return number(strings.TrimSuffix(field(path, name), " kB")) / 1024
}

func field(path, name string) string {
	if match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)$`).FindStringSubmatch(read(path)); match != nil {
		return match[1]
	}
	return "unknown"
}

func number(text string) float64 {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n
	}
	return math.NaN()
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

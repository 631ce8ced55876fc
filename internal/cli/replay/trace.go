package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/sim"
)

// The limits of a history.
const (
	mostMiB   = 64
	mostYears = 10
	longest   = mostYears * 366 * 24 * time.Hour
)

// Read reads one file, or the .json and .csv files of a folder. The history lasts as long as its shortest file.
func Read(path string) (sim.History, error) {
	h := sim.History{Length: longest, Capacity: map[string][]sim.Change{}}
	files, err := filesAt(path)
	if err != nil {
		return h, err
	}
	var dated table
	room := mostMiB << 20
	for _, name := range files {
		text, err := readText(name, &room)
		if err != nil {
			return h, err
		}
		if ext := filepath.Ext(name); strings.EqualFold(ext, ".json") {
			err = addSamples(&h, strings.TrimSuffix(filepath.Base(name), ext), text)
		} else {
			err = dated.read(name, text)
		}
		if err != nil {
			return h, fmt.Errorf("%s: %w", name, err)
		}
	}
	if h.Began = sim.Epoch; len(dated.rows) > 0 {
		err = dated.addTo(&h)
	}
	return h, err
}

func filesAt(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, e := range entries {
		if ext := strings.ToLower(filepath.Ext(e.Name())); (ext == ".json" || ext == ".csv") && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			files = append(files, filepath.Join(path, e.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s holds no file that ends in .json or .csv", path)
	}
	return files, err
}

func readText(name string, room *int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(*room)+1))
	if *room -= len(data); *room < 0 {
		return nil, fmt.Errorf("%s takes the history past the limit of %d MiB", name, mostMiB)
	} else if err != nil {
		return nil, err
	}
	return manifest.Text(data)
}

// addSamples reads a target's own file: {"metadata": {"gap_seconds": 300}, "data": [4, 4, 0]}.
func addSamples(h *sim.History, target string, text []byte) error {
	at := func(offset int64, err error) error {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:min(int(offset), len(text))], []byte("\n")), err)
	}
	var file struct {
		Metadata struct {
			Gap float64 `json:"gap_seconds"`
		}
		Data json.RawMessage
	}
	err := json.Unmarshal(text, &file)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return at(syntax.Offset, err)
	} else if mistyped, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return at(mistyped.Offset, fmt.Errorf(`want {"metadata": {"gap_seconds": SECONDS}, "data": [CAPACITY, ...]}, and have a %s at %q`, mistyped.Value, mistyped.Field))
	}
	begin := int64(bytes.Index(text, file.Data))
	switch gap := file.Metadata.Gap; {
	case gap < 1 || gap > longest.Seconds():
		return at(int64(max(bytes.Index(text, []byte("gap_seconds")), 0)), errors.New("metadata.gap_seconds must be the time between samples, and at least 1"))
	case !bytes.HasPrefix(file.Data, []byte("[")):
		return at(begin, errors.New("data must be a list of capacities"))
	case h.Capacity[target] != nil:
		return fmt.Errorf("another file has the target %q too", target)
	}
	// The list is valid JSON, so its first item that is no number is the first piece between commas that is none.
	gap, length, offset := time.Duration(file.Metadata.Gap*float64(time.Second)), time.Duration(0), begin+1
	for piece := range bytes.SplitSeq(file.Data[1:len(file.Data)-1], []byte(",")) {
		capacity, err := parseCapacity(string(bytes.TrimSpace(piece)))
		if err == nil && length+gap > longest {
			err = fmt.Errorf("it is past the limit of %d years", mostYears)
		}
		if err != nil {
			return at(offset+int64(len(piece)-len(bytes.TrimLeft(piece, " \t\r\n"))), fmt.Errorf("data[%d]: %w", length/gap, err))
		}
		h.Add(target, length, capacity)
		length, offset = length+gap, offset+int64(len(piece))+1
	}
	h.Length = min(h.Length, length)
	return nil
}

// parseCapacity also takes 4.0, as data frames write it.
func parseCapacity(text string) (int64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 0 || n > balancer.Unlimited || n != math.Trunc(n) {
		return 0, fmt.Errorf("the capacity must be a whole number from 0 to %d, not %.40q", balancer.Unlimited, text)
	}
	return int64(n), nil
}

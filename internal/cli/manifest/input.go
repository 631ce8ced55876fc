package manifest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
)

// Input is manifests that are yet to be parsed.
type Input struct {
	// Kustomization is a folder to build.
	Kustomization string
	sources       []source
	size, values  int
}

type source struct {
	name string
	data []byte
}

// Add reads one stream.
func (in *Input) Add(r io.Reader, name string) error {
	data, err := io.ReadAll(io.LimitReader(r, int64(mostMiB<<20+1-in.size)))
	if err != nil {
		return err
	}
	if in.size += len(data); in.size > mostMiB<<20 {
		return fmt.Errorf("%s takes the input past the limit of %d MiB", name, mostMiB)
	}
	if in.values += countValues(data); in.values > mostValues {
		return fmt.Errorf("%s takes the input past the limit of %d values", name, mostValues)
	}
	text, err := Text(data)
	in.sources = append(in.sources, source{name, text})
	return err
}

// Text gives a saved file as UTF-8 whose lines end in a line feed. Some programs, such as Excel on a Mac, end them with a carriage return alone.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

// AddPath reads what kubectl's -f takes from a disk: a file, a folder, a pattern, or several with commas between them.
func (in *Input) AddPath(text string, recursive bool) error {
	for _, path := range expand(text) {
		files, err := resource.ExpandPathsToFileVisitors(nil, path, recursive, resource.FileExtensions, nil)
		if err != nil {
			return err
		} else if len(files) == 0 {
			return fmt.Errorf("the folder %s holds no file that ends in %s", path, strings.Join(resource.FileExtensions, ", "))
		}
		for _, file := range files {
			if err := in.addFile(file.(*resource.FileVisitor).Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// expand takes a name that exists as it is, whatever characters it has.
func expand(text string) (paths []string) {
	if info, err := os.Stat(text); err == nil && info.IsDir() {
		// With the slash, a link to a folder is followed.
		return []string{filepath.Clean(text) + string(filepath.Separator)}
	} else if err == nil {
		return []string{text}
	}
	parts := strings.Split(text, ",")
	if len(parts) == 1 {
		if parts, _ = filepath.Glob(text); len(parts) == 0 || parts[0] == text {
			return []string{text}
		}
	}
	for _, part := range parts {
		paths = append(paths, expand(part)...)
	}
	return paths
}

func (in *Input) addFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return in.Add(file, path)
}

// String names the input, for an error about all of it.
func (in *Input) String() string {
	if len(in.sources) == 1 {
		return in.sources[0].name
	}
	return fmt.Sprintf("the input of %d files", len(in.sources))
}

// document is an object, and where it stood.
type document struct {
	*unstructured.Unstructured
	source string
}

func (in *Input) documents() (documents []document, err error) {
	if in.Kustomization != "" {
		if err := in.kustomize(); err != nil {
			return nil, err
		}
	}
	builder := resource.NewLocalBuilder().Unstructured().Flatten()
	var room aliasRoom
	for _, s := range in.sources {
		if err := room.take(s.name, s.data); err != nil {
			return nil, err
		}
		builder.Stream(bytes.NewReader(s.data), s.name)
	}
	infos, err := builder.Do().Infos()
	for _, info := range infos {
		if u, ok := info.Object.(*unstructured.Unstructured); ok {
			documents = append(documents, document{u, info.Source})
		}
	}
	return documents, err
}

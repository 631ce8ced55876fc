package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"
)

const module = "github.com/evenkeel/evenkeel/"

// goNames describes all that another module can reach, a line each. That takes
// in the types under internal/ that an exported field or function hands out.
func goNames(t *testing.T) []string {
	exports := map[string]string{}
	var public []string
	for line := range strings.Lines(run(t, "go", "list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}",
		"./apis/...", "./balancer/...", "./config/...", "./controllers/...", "./webhooks/...")) {
		path, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		name, file, _ := strings.Cut(rest, " ")
		if exports[path] = file; strings.HasPrefix(path, module) && !strings.Contains(path, "/internal/") && name != "main" {
			public = append(public, path)
		}
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	s := surface{seen: map[*types.TypeName]bool{}}
	for _, path := range public {
		p, err := packages.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				s.declare(object)
			}
		}
	}
	return s.lines
}

type surface struct {
	lines []string
	seen  map[*types.TypeName]bool
}

func short(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) }

func (s *surface) declare(object types.Object) {
	name := short(object.Pkg()) + "." + object.Name()
	switch o := object.(type) {
	case *types.TypeName:
		s.describe(o)
	case *types.Const:
		s.lines = append(s.lines, fmt.Sprintf("const %s %s = %s", name, s.spell(o.Type()), o.Val().ExactString()))
	case *types.Func:
		s.lines = append(s.lines, "func "+name+s.spell(o.Type()))
	default:
		s.lines = append(s.lines, "var "+name+" "+s.spell(o.Type()))
	}
}

func (s *surface) describe(o *types.TypeName) {
	if o.Pkg() == nil || !strings.HasPrefix(o.Pkg().Path(), module) || s.seen[o] {
		return
	}
	s.seen[o] = true
	name := "type " + short(o.Pkg()) + "." + o.Name()
	if fields, isStruct := o.Type().Underlying().(*types.Struct); isStruct {
		s.lines = append(s.lines, name+" struct")
		for field := range fields.Fields() {
			if field.Exported() {
				s.lines = append(s.lines, name+" field "+field.Name()+" "+s.spell(field.Type()))
			}
		}
	} else {
		s.lines = append(s.lines, name+" "+s.spell(o.Type().Underlying()))
	}
	if types.Comparable(o.Type()) {
		s.lines = append(s.lines, name+" comparable")
	}
	byValue := types.NewMethodSet(o.Type())
	for method := range types.NewMethodSet(types.NewPointer(o.Type())).Methods() {
		// A method that comes with an embedded field is covered by that field.
		if m := method.Obj(); m.Exported() && len(method.Index()) == 1 {
			receiver := " method *"
			if byValue.Lookup(m.Pkg(), m.Name()) != nil {
				receiver = " method "
			}
			s.lines = append(s.lines, name+receiver+m.Name()+s.spell(m.Type()))
		}
	}
}

// spell leaves out the names of parameters, which no caller depends on.
func (s *surface) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Signature:
		list := func(tuple *types.Tuple) string {
			var all []string
			for v := range tuple.Variables() {
				all = append(all, s.spell(v.Type()))
			}
			return strings.Join(all, ", ")
		}
		parameters := list(t.Params())
		if t.Variadic() {
			parameters += "..."
		}
		return fmt.Sprintf("(%s) (%s)", parameters, list(t.Results()))
	case *types.Named:
		s.describe(t.Obj())
	case interface{ Elem() types.Type }:
		s.spell(t.Elem())
	}
	return types.TypeString(t, short)
}

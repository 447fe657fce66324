package integration

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestExportedGoNamesAreThePromisedOnes(t *testing.T) {
	t.Parallel()
	check(t, touchSources())
	listed, err := os.ReadFile("testdata/promised/go-names")
	check(t, err)
	promised := strings.Split(strings.TrimSpace(string(listed)), "\n")
	exported := describeAPI(loadPackages(t, "dowsefs/fusefs", "dowsefs/index", "dowsefs/query", "dowsefs/walker"))
	for _, line := range promised {
		if !slices.Contains(exported, line) {
			t.Errorf("promised, but gone or changed: %s", line)
		}
	}
	for _, line := range exported {
		// A type may become comparable by its unexported fields, and promise nothing by that.
		if !slices.Contains(promised, line) && !strings.HasSuffix(line, " is comparable") {
			t.Errorf("unexport it, or promise it in go-names: %s", line)
		}
	}
}

// loadPackages reads the types of packages as the compiler exports them.
func loadPackages(t *testing.T, paths ...string) (packages []*types.Package) {
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.Export}}"}, paths...)...)
	list.Env = append(os.Environ(), "CGO_ENABLED=0")
	list.Stderr = os.Stderr
	output, err := list.Output()
	check(t, err)
	files := strings.Split(string(output), "\n")
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		check(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

// api describes packages by what their users can rely on, one fact a line. It does
// not show where a type is declared, the names of parameters, or unexported fields.
type api struct {
	// public has the name by which users know a type, which may be that of an alias.
	public map[types.Type]string
	lines  []string
}

func describeAPI(packages []*types.Package) []string {
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	a := api{public: map[types.Type]string{}}
	for _, object := range objects {
		_, isType := object.(*types.TypeName)
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if isType && isNamed && (named.Obj() == object || isHidden(named)) {
			a.public[named] = qualified(object)
		}
	}
	for _, object := range objects {
		a.describe(object)
	}
	slices.Sort(a.lines)
	return slices.Compact(a.lines)
}

func qualified(object types.Object) string { return object.Pkg().Name() + "." + object.Name() }

// isHidden reports whether users cannot write the name that a type was declared with.
func isHidden(named *types.Named) bool {
	pkg := named.Obj().Pkg()
	return pkg != nil && (!named.Obj().Exported() || strings.Contains(pkg.Path(), "/internal/"))
}

func (a *api) add(format string, args ...any) {
	a.lines = append(a.lines, fmt.Sprintf(format, args...))
}

func (a *api) describe(object types.Object) {
	name, typ := qualified(object), types.Unalias(object.Type())
	switch object := object.(type) {
	case *types.Const:
		a.add("%s const %s = %s", name, a.spell(typ), object.Val().ExactString())
	case *types.Var:
		a.add("%s var %s", name, a.spell(typ))
	case *types.Func:
		a.add("%s %s", name, a.spell(typ))
	case *types.TypeName:
		if a.public[typ] == name {
			a.describeType(name, typ)
		} else {
			a.add("%s type = %s", name, a.spell(typ))
		}
	}
}

func (a *api) describeType(name string, typ types.Type) {
	if fields, isStruct := typ.Underlying().(*types.Struct); isStruct {
		a.add("%s type struct", name)
		a.describeFields(name, fields)
		if types.Comparable(typ) {
			a.add("%s is comparable", name)
		}
	} else {
		a.add("%s type %s", name, a.spell(typ.Underlying()))
	}
	ofValue, ofPointer := types.NewMethodSet(typ), types.NewMethodSet(types.NewPointer(typ))
	for method := range ofValue.Methods() {
		if method.Obj().Exported() {
			a.add("%s.%s method %s", name, method.Obj().Name(), a.spell(method.Type()))
		}
	}
	for method := range ofPointer.Methods() {
		if method.Obj().Exported() && ofValue.Lookup(nil, method.Obj().Name()) == nil {
			a.add("%s.%s pointer method %s", name, method.Obj().Name(), a.spell(method.Type()))
		}
	}
	// Unexported methods decide this too.
	for other, otherName := range a.public {
		methods, isInterface := other.Underlying().(*types.Interface)
		switch {
		case !isInterface || other == typ:
		case types.Implements(typ, methods):
			a.add("%s implements %s", name, otherName)
		case types.Implements(types.NewPointer(typ), methods):
			a.add("%s implements %s as a pointer", name, otherName)
		}
	}
}

// describeFields includes the fields that are promoted from embedded structs.
func (a *api) describeFields(name string, fields *types.Struct) {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if field.Exported() {
			a.add("%s.%s field %s", name, field.Name(), strings.TrimSpace(a.spell(field.Type())+" "+fields.Tag(i)))
		}
		inner := field.Type().Underlying()
		if pointer, isPointer := inner.(*types.Pointer); isPointer {
			inner = pointer.Elem().Underlying()
		}
		if promoted, isStruct := inner.(*types.Struct); isStruct && field.Embedded() {
			a.describeFields(name, promoted)
		}
	}
}

// spell writes a type as a user would. One that has no public name is given by its underlying type.
func (a *api) spell(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		return a.spellNamed(typ)
	case *types.Pointer:
		return "*" + a.spell(typ.Elem())
	case *types.Slice:
		return "[]" + a.spell(typ.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", typ.Len(), a.spell(typ.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", a.spell(typ.Key()), a.spell(typ.Elem()))
	case *types.Chan:
		kinds := map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return kinds[typ.Dir()] + a.spell(typ.Elem())
	case *types.Signature:
		results := a.spellList(typ.Results(), false)
		if typ.Results().Len() > 1 {
			results = "(" + results + ")"
		}
		return strings.TrimSpace("func(" + a.spellList(typ.Params(), typ.Variadic()) + ") " + results)
	case *types.Struct:
		var fields []string
		for field := range typ.Fields() {
			if field.Exported() {
				fields = append(fields, field.Name()+" "+a.spell(field.Type()))
			}
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		// A new method breaks those who implement it, so all are named in one line.
		var methods []string
		for method := range typ.Methods() {
			if method.Exported() {
				methods = append(methods, method.Name())
			} else if !slices.Contains(methods, "unexported") {
				methods = append(methods, "unexported")
			}
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		return typ.String()
	}
}

func (a *api) spellNamed(named *types.Named) string {
	if name, isPublic := a.public[named]; isPublic {
		return name
	}
	if isHidden(named) {
		a.public[named] = "itself" // in case it is recursive
		defer delete(a.public, named)
		return a.spell(named.Underlying())
	}
	name, _, _ := strings.Cut(named.String(), "[")
	for argument := range named.TypeArgs().Types() {
		name += "[" + a.spell(argument) + "]"
	}
	return name
}

func (a *api) spellList(list *types.Tuple, variadic bool) string {
	var spelled []string
	for variable := range list.Variables() {
		spelled = append(spelled, a.spell(variable.Type()))
	}
	if variadic {
		last := len(spelled) - 1
		spelled[last] = "..." + strings.TrimPrefix(spelled[last], "[]")
	}
	return strings.Join(spelled, ", ")
}

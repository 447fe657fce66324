package integration

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestExportedGoNamesAreThePromisedOnes(t *testing.T) {
	t.Parallel()
	listed, err := os.ReadFile("testdata/promised/go-names")
	check(t, err)
	promised := strings.Fields(string(listed))
	var exported []string
	for _, pkg := range []string{"fusefs", "index", "query", "walker"} {
		for _, name := range exportedNames(t, pkg) {
			exported = append(exported, pkg+"."+name)
		}
	}
	for _, name := range promised {
		if !slices.Contains(exported, name) {
			t.Errorf("promised, but gone: %s", name)
		}
	}
	for _, name := range exported {
		if !slices.Contains(promised, name) {
			t.Errorf("unexport it, or promise it in go-names: %s", name)
		}
	}
}

// exportedNames lists what go doc shows of a package, with members as Type.Member.
func exportedNames(t *testing.T, pkg string) (names []string) {
	paths, err := filepath.Glob(filepath.Join("..", pkg, "*.go"))
	check(t, err)
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(positions, path, nil, 0)
			check(t, err)
			files = append(files, file)
		}
	}
	p, err := doc.NewFromFiles(positions, files, pkg)
	check(t, err)
	values, funcs := slices.Concat(p.Consts, p.Vars), p.Funcs
	for _, typ := range p.Types {
		values, funcs = slices.Concat(values, typ.Consts, typ.Vars), slices.Concat(funcs, typ.Funcs)
		names = append(names, typ.Name)
		for _, member := range members(typ) {
			names = append(names, typ.Name+"."+member)
		}
	}
	for _, value := range values {
		names = append(names, slices.DeleteFunc(value.Names, func(name string) bool { return !token.IsExported(name) })...)
	}
	for _, f := range funcs {
		names = append(names, f.Name)
	}
	return names
}

func members(typ *doc.Type) (names []string) {
	for _, method := range typ.Methods {
		names = append(names, method.Name)
	}
	ast.Inspect(typ.Decl, func(node ast.Node) bool {
		field, isField := node.(*ast.Field)
		if isField {
			for _, name := range field.Names {
				if name.IsExported() {
					names = append(names, name.Name)
				}
			}
		}
		return !isField
	})
	return names
}

package integration

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

type onePackage struct{ *types.Package }

func (p onePackage) Import(string) (*types.Package, error) { return p.Package, nil }

// apiOf describes a package that may import one internal package, named inner.
func apiOf(t *testing.T, source, innerSource string) []string {
	compile := func(path, source string, imported *types.Package) *types.Package {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, source, 0)
		check(t, err)
		config := types.Config{Importer: onePackage{imported}}
		pkg, err := config.Check(path, positions, []*ast.File{file}, nil)
		check(t, err)
		return pkg
	}
	inner := compile("p/internal/inner", "package inner\n"+innerSource, nil)
	return describeAPI([]*types.Package{compile("p", "package p\n"+source, inner)})
}

func TestTheGuardOnGoNamesSeesWhatUsersWouldSee(t *testing.T) {
	t.Parallel()
	const released = `
		type path string
		type Mode int
		const Deep Mode = 2
		type Settings struct { Mode Mode "json:m"; Path path; private int }
		func (s Settings) Check(strict bool, modes ...Mode) error { return nil }
		type Store interface { Get() int }`
	promised := apiOf(t, released, "")

	moved := apiOf(t, `
		import "p/internal/inner"
		type Mode = inner.Depth
		const Deep = inner.Deepest
		type Settings = inner.Config
		type Store interface { Get() (n int) }`, `
		type Path string
		type Depth int
		const Deepest Depth = 2
		type Config struct { Mode Depth "json:m"; Path Path; other bool }
		func (Config) Check(bool, ...Depth) error { return nil }`)
	if !slices.Equal(moved, promised) {
		t.Errorf("behind aliases:\n%s\nwant:\n%s", strings.Join(moved, "\n"), strings.Join(promised, "\n"))
	}

	for before, after := range map[string]string{
		"Mode int":     "Mode uint8",
		"= 2":          "= 3",
		"json:m":       "json:n",
		"path string":  "path int",
		"private int":  "private []int",
		"(s Settings)": "(s *Settings)",
		"...Mode":      "[]Mode",
		"Get() int":    "Get() int; Put()",
	} {
		changed := apiOf(t, strings.Replace(released, before, after, 1), "")
		broken := slices.ContainsFunc(promised, func(line string) bool { return !slices.Contains(changed, line) })
		if !broken {
			t.Errorf("no promise is broken when %q becomes %q", before, after)
		}
	}
}

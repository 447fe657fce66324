package walker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/sys/unix"
)

// Rules say what is not to be indexed. The zero value skips nothing.
type Rules struct {
	// Hidden skips names that start with a dot, but for the folders of a Maildir.
	Hidden bool `toml:"hidden"`
	// Dev skips what build tools fetch or make.
	Dev bool `toml:"dev"`
	// System skips trash, recycle bins and snapshots.
	System bool `toml:"system"`
	// Gitignore skips what Git ignores, in work trees inside the source.
	Gitignore bool `toml:"gitignore"`
	// Exclude has further patterns, read as a .gitignore at the top of the source.
	Exclude []string `toml:"exclude"`
	// Depth, unless 0, skips what lies deeper; 1 leaves the entries at the top.
	Depth int `toml:"depth"`
}

var (
	devFolders = []string{
		"node_modules", "bower_components", "__pycache__", ".git", ".hg", ".svn",
		".venv", ".tox", ".mypy_cache", ".pytest_cache", ".gradle", ".next",
	}
	// These are ordinary words too, so they count only beside a manifest. A Makefile
	// or a go.mod is none: beside those, build and dist are often source code.
	outputFolders = []string{"target", "dist", "build"}
	manifests     = []string{
		"package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "build.sbt",
		"pyproject.toml", "setup.py", "CMakeLists.txt", "meson.build",
	}
	systemFolders = []string{
		".trash", ".trashes", "$recycle.bin", "recycler", "#recycle", "@recycle", ".recycle", "lost+found",
		".snapshot", ".snapshots", "#snapshot", "@recently-snapshot", ".zfs",
		"system volume information", "@eadir", ".spotlight-v100", ".fseventsd", ".temporaryitems",
	}
)

// Check returns the first fault in the patterns of Exclude, or nil.
func (r Rules) Check() error {
	for _, pattern := range r.Exclude {
		if strings.ContainsAny(pattern, "\r\n") || !utf8.ValidString(pattern) {
			return fmt.Errorf("the pattern %q must be one line of UTF-8; use ? for another byte", pattern)
		}
		if strings.HasPrefix(pattern, "#") {
			return fmt.Errorf(`the pattern %q is a comment in gitignore syntax; write \# for a leading #`, pattern)
		}
	}
	if faults := r.excludes().Errors(); len(faults) > 0 {
		return fmt.Errorf("the pattern %q cannot be read: %s", faults[0].Pattern, faults[0].Message)
	}
	return nil
}

func (r Rules) excludes() *gitignore.Matcher {
	m := gitignore.New("")
	m.AddPatterns([]byte(strings.Join(r.Exclude, "\n")), "")
	return m
}

// WithRules returns the same source, with these rules for its scans and looks.
func (s *Source) WithRules(rules Rules) *Source {
	ruled := NewSource(s.dir, *s.own.Load())
	ruled.rules, ruled.excludes, ruled.trusts = rules, rules.excludes(), s.trusts
	return ruled
}

// sieve applies the rules to the entries of one open folder.
type sieve struct {
	*Source
	path    string
	folder  int
	on      Mount
	tooDeep bool
	// git is nil outside a work tree, and gitPath is the folder's path in it.
	git     *gitignore.Matcher
	gitPath string
}

func (s *Source) sieve(path string, folder int) sieve {
	v := sieve{Source: s, path: path, folder: folder, on: s.MountAt(path)}
	v.tooDeep = s.rules.Depth > 0 && levels(path) >= s.rules.Depth
	if s.rules.Gitignore {
		v.git, v.gitPath = s.ignores.matcher(path)
	}
	return v
}

func levels(path string) int {
	if path == "" {
		return 0
	}
	return 1 + strings.Count(path, "/")
}

func (v sieve) entry(name string) Entry {
	e := Entry{Name: name}
	st, on, err := v.rawStat(v.on, v.folder, name)
	if v.tooDeep {
		e.Err, e.Skipped = err, fmt.Sprintf("--depth %d skips it", v.rules.Depth)
		return e
	}
	if err == nil || v.rules.Hidden && name[0] == '.' {
		e.Skipped = v.reason(name, st)
	}
	if v.trusts && e.Skipped == "" && (on.Automount || st.isTrigger) {
		st, on, err = v.enter(name)
	}
	e.Stat, e.Err = st, err
	if e.Err != nil || e.Skipped != "" {
		return e
	}
	if st.MountRoot || v.trusts && on.isSubvolume(st) {
		st = v.identified(on, v.folder, name, st)
	}
	e.Stat = v.trusted(on, v.folder, name, st)
	return e
}

// enter has an automount point mounted.
func (v sieve) enter(name string) (Stat, Mount, error) {
	fd, err := openBeneath(v.folder, name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW)
	if err == nil {
		defer unix.Close(fd)
	} else if !errors.Is(err, unix.ENOTDIR) {
		return Stat{}, v.on, err
	}
	return v.rawStat(v.on, v.folder, name)
}

func (v sieve) reason(name string, st Stat) string {
	switch folder := st.IsFolder(); {
	case st.Inode != 0 && v.isOwn(st):
		return "it is dowsefs's own mount or index"
	case v.rules.System && folder && v.isSystem(name):
		return "the rule system skips it"
	case v.rules.Dev && folder && slices.Contains(devFolders, name):
		return "the rule dev skips it"
	case v.rules.Hidden && name[0] == '.' && !isMaildirFolder(v.folder, name, st):
		return "the rule hidden skips it"
	case v.rules.Gitignore && name == ".git":
		return "the rule gitignore skips it"
	case v.rules.Dev && folder && slices.Contains(outputFolders, name):
		for _, manifest := range manifests {
			if _, err := StatAt(v.folder, manifest); err == nil {
				return "the rule dev skips it, as it lies beside " + manifest
			}
		}
	}
	if len(v.rules.Exclude) > 0 {
		if match := v.excludes.MatchDetail(asPattern(v.path, name, st)); match.Ignored {
			return "--exclude " + match.Pattern + " skips it"
		}
	}
	if v.git != nil {
		if match := v.git.MatchDetail(asPattern(v.gitPath, name, st)); match.Ignored {
			return fmt.Sprintf("the rule gitignore skips it, by %s in line %d of %s", match.Pattern, match.Line, match.Source)
		}
	}
	return ""
}

func (v sieve) isSystem(name string) bool {
	lower := strings.ToLower(name)
	return slices.Contains(systemFolders, lower) || strings.HasPrefix(lower, ".trash-") ||
		name == "Trash" && strings.HasSuffix("/"+v.path, "/.local/share")
}

func asPattern(folder, name string, st Stat) string {
	if st.IsFolder() {
		name += "/"
	}
	return Join(folder, name)
}

// Affected is to be told of each path that changed. It returns the folders about
// which the rules may now say something else.
func (s *Source) Affected(path string) (folders []string) {
	folder, name := Split(path)
	if s.rules.Dev && slices.Contains(manifests, name) {
		for _, output := range outputFolders {
			folders = append(folders, Join(folder, output))
		}
	}
	if s.rules.Hidden {
		folders = append(folders, s.affectedMaildirs(folder, name)...)
	}
	if top, ok := strings.CutSuffix("/"+path, "/"+gitExcludes); ok {
		folder, name = strings.TrimPrefix(top, "/"), ".git"
	}
	if (name == ".git" || name == ".gitignore") && s.reloadIgnores(folder) {
		folders = append(folders, folder)
	}
	return folders
}

// Moved is to be told of each folder that moved, or with an empty to that is gone. It
// reports whether the rules may say something else about what that folder holds.
func (s *Source) Moved(from, to string) bool {
	s.table.noteMove()
	before, _ := s.ignores.matcher(from)
	s.ignores.move(from, to)
	after, _ := s.ignores.matcher(to)
	return before != nil || after != nil || s.rules.Depth > 0 && levels(from) != levels(to) ||
		slices.ContainsFunc(s.rules.Exclude, func(pattern string) bool { return strings.Contains(strings.TrimSuffix(pattern, "/"), "/") })
}

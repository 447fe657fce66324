package walker

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/sys/unix"
)

const gitExcludes = ".git/info/exclude"

// ignoreFiles is what one folder adds to Git's rules.
type ignoreFiles struct {
	// isTop is set at the top of a work tree, where the rules above end.
	isTop             bool
	excludes, ignored string
}

type ignoreLevel struct {
	ignoreFiles
	// matcher has the patterns of chain: this level, and those above it.
	matcher *gitignore.Matcher
	chain   []*ignoreLevel
}

// ignores has a level for each folder that had such files when it was last listed.
type ignores struct {
	mu     sync.Mutex
	levels map[string]*ignoreLevel
}

// matcher returns the rules for the entries of a folder, and the folder's path in
// its work tree. Outside any, there are none.
func (g *ignores) matcher(folder string) (*gitignore.Matcher, string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var chain []*ignoreLevel
	var paths []string
	for path := folder; len(g.levels) > 0; path, _ = Split(path) {
		if level := g.levels[path]; level != nil {
			chain, paths = append(chain, level), append(paths, path)
			if level.isTop {
				inTree, _ := Below(path, folder)
				return compile(chain, paths), inTree
			}
		}
		if path == "" {
			break
		}
	}
	return nil, ""
}

// compile puts all levels into one matcher, so that a deeper one can take back a
// folder that a higher one ignores.
func compile(chain []*ignoreLevel, paths []string) *gitignore.Matcher {
	nearest, top := chain[0], paths[len(paths)-1]
	if !slices.Equal(nearest.chain, chain) {
		nearest.matcher, nearest.chain = gitignore.New(""), chain
		for i, level := range slices.Backward(chain) {
			dir, _ := Below(top, paths[i])
			nearest.matcher.AddPatternsWithSource([]byte(level.excludes), dir, Join(paths[i], gitExcludes))
			nearest.matcher.AddPatternsWithSource([]byte(level.ignored), dir, Join(paths[i], ".gitignore"))
		}
	}
	return nearest.matcher
}

// set reports whether a folder's files differ from what they were.
func (g *ignores) set(folder string, files ignoreFiles) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	var before ignoreFiles
	if level := g.levels[folder]; level != nil {
		before = level.ignoreFiles
	}
	switch files {
	case before:
		return false
	case ignoreFiles{}:
		delete(g.levels, folder)
	default:
		g.levels[folder] = &ignoreLevel{ignoreFiles: files}
	}
	return true
}

func (g *ignores) move(from, to string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	moved := map[string]*ignoreLevel{}
	for path, level := range g.levels {
		if rest, ok := Below(from, path); ok {
			moved[Join(to, rest)] = &ignoreLevel{ignoreFiles: level.ignoreFiles}
			delete(g.levels, path)
		}
	}
	if to != "" {
		maps.Copy(g.levels, moved)
	}
}

// Approach reads the rules of the folders above a path. A scan from the top reads
// them on its way, so only what starts further down needs this.
func (s *Source) Approach(path string) {
	for path != "" {
		path, _ = Split(path)
		s.reloadIgnores(path)
	}
}

// reloadIgnores reports whether a folder's rules have changed. If they cannot be
// read, they stay as they were.
func (s *Source) reloadIgnores(folder string) bool {
	if !s.rules.Gitignore {
		return false
	}
	var files ignoreFiles
	git, gitErr := s.Open(Join(folder, ".git"), unix.O_PATH)
	files.isTop = gitErr == nil
	if files.isTop {
		_ = unix.Close(git)
		files.excludes, gitErr = s.readIgnores(Join(folder, gitExcludes))
	}
	var err error
	if files.ignored, err = s.readIgnores(Join(folder, ".gitignore")); err != nil || gitErr != nil && !Gone(gitErr) {
		return false
	}
	return s.ignores.set(folder, files)
}

// readIgnores takes a file that it may not read for an empty one, as Git does.
func (s *Source) readIgnores(path string) (string, error) {
	const longest = 1 << 20
	file, _, err := s.OpenContent(path)
	if Gone(err) || errors.Is(err, unix.EACCES) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, longest+1))
	if len(text) > longest {
		return "", err
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n"), err
}

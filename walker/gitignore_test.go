package walker

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	ignoreFolders = []string{"a", "b", "out", "A", "x y", "[a]", "d.log"}
	ignoreNames   = []string{"f", "g.log", "ab.txt", "#h", "!i", "é.txt", "j ", "*", "F"}
	// No segment is like a**, on which versions of Git differ.
	ignoreSegments = []string{
		"a", "b", "out", "f", "*", "**", "*.log", "g.*", "?", "??.txt", "[ab]", "[!a]", "[a-f]*", "x y", `\#h`, `\!i`, `j\ `, "f ", `\*`, `\[a]`, "[[:upper:]]", "*a**", "#h",
	}
)

// randomWorkTree returns the text of its ignore files too.
func randomWorkTree(t *testing.T, random *rand.Rand) (s *Source, dir, rules string) {
	t.Helper()
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	paths, ruleFiles := []string{}, []string{gitExcludes, ".gitignore"}
	for range 40 {
		folder := ""
		for range random.IntN(4) {
			folder = Join(folder, pick(ignoreFolders...))
		}
		if paths = append(paths, Join(folder, pick(ignoreNames...))); random.IntN(5) == 0 {
			ruleFiles = append(ruleFiles, Join(folder, ".gitignore"))
		}
	}
	s, dir = sourceWith(t, append(paths, gitExcludes, ".git/objects/none", ".git/refs/none")...)
	check(t, os.WriteFile(filepath.Join(dir, ".git/HEAD"), []byte("ref: refs/heads/main\n"), 0o644))
	for _, path := range ruleFiles {
		text := ""
		for range 1 + random.IntN(4) {
			text += pick("", "", "!") + pick("", "", "", "/") + pick(ignoreSegments...)
			for random.IntN(4) == 0 {
				text += "/" + pick(ignoreSegments...)
			}
			text += pick("", "", "", "/") + "\n"
		}
		check(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o644))
		rules += fmt.Sprintf("%s: %q\n", path, text)
	}
	return s.WithRules(Rules{Gitignore: true}), dir, rules
}

func TestTheGitignoreRuleSkipsWhatGitIgnores(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this machine lacks the program git")
	}
	seeds := uint64(60)
	if testing.Short() {
		seeds = 20
	}
	for seed := range seeds {
		s, dir, rules := randomWorkTree(t, rand.New(rand.NewPCG(seed, 0)))
		git := exec.Command("git", "ls-files", "-z", "-co", "--exclude-standard")
		git.Dir, git.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		output, err := git.Output()
		check(t, err)
		want := strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 })
		got, _ := scanAll(t, s, func(string) {})
		extra := slices.DeleteFunc(slices.Clone(got), func(path string) bool { return slices.Contains(want, path) || s.Look(path).Stat.IsFolder() })
		missing := slices.DeleteFunc(want, func(path string) bool { return slices.Contains(got, path) })
		if len(extra)+len(missing) > 0 {
			t.Errorf("seed %d: only we list %q, only Git lists %q, with\n%s", seed, extra, missing, rules)
		}
	}
}

// So says gitignore(5), and so does Git 2.56. Git 2.39 lets them cross folders if only
// plain text stands before them.
func TestTwoAsterisksInsideANameAreLikeOne(t *testing.T) {
	s, dir := sourceWith(t, ".git/HEAD", "af", "a/f", "ab/f", "ab/x/f")
	check(t, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("/a**/f\n"), 0o644))
	got, _ := scanAll(t, s.WithRules(Rules{Gitignore: true}), func(string) {})
	if want := []string{".gitignore", "a", "ab", "ab/x", "ab/x/f", "af"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

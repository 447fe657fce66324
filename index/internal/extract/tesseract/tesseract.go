// Package tesseract knows the command line of the OCR program, and makes a text of what it prints.
package tesseract

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// turns names the data by which the program finds out which way up a page is.
const turns = "osd"

var languageList = regexp.MustCompile(`^[A-Za-z][\w/]*(\+[A-Za-z][\w/]*)*$`)

// CheckNames refuses what is no list of languages.
func CheckNames(languages string) error {
	const longest = 200
	if len(languages) > longest || !languageList.MatchString(languages) || slices.Contains(strings.Split(languages, "+"), turns) {
		return fmt.Errorf("%q is no list of languages; write them as Tesseract does, such as eng or eng+deu, or write none", languages)
	}
	return nil
}

// Set returns the same for a list of languages in any order.
func Set(languages string) string {
	return strings.Join(slices.Compact(slices.Sorted(strings.SplitSeq(languages, "+"))), "+")
}

// Program is an installed one, with the languages that it is to read.
type Program struct {
	Path, languages string
	// data is the folder of the languages.
	data string
}

// Find looks for the program and its languages. It has run start the program and return its output, and
// tries it on the picture at a path.
func Find(languages, picture string, run func(path string, args ...string) (string, error)) (Program, error) {
	path, err := exec.LookPath("tesseract")
	if err != nil {
		return Program{}, errors.New("the program tesseract is not on the PATH; install the package tesseract-ocr")
	}
	output, err := run(path, "--list-langs")
	heading, list, _ := strings.Cut(output, "\n")
	quoted := strings.Split(heading, `"`)
	if err != nil || len(quoted) != 3 {
		return Program{}, fmt.Errorf("%s does not run confined, or does not list its languages; install the package tesseract-ocr, version 5 or later", path)
	}
	installed := strings.Fields(list)
	for name := range strings.SplitSeq(languages+"+"+turns, "+") {
		if !slices.Contains(installed, name) {
			others := slices.DeleteFunc(installed, func(other string) bool { return other == turns })
			return Program{}, fmt.Errorf("tesseract lacks the language %s; install the package tesseract-ocr-%s, or choose among %q",
				name, strings.ToLower(strings.NewReplacer("_", "-", "/", "-").Replace(name)), strings.Join(others, " "))
		}
	}
	program := Program{path, languages, quoted[1]}
	if _, err := run(path, program.Arguments(Page{Path: picture, Resolution: 72})...); err != nil {
		return Program{}, fmt.Errorf("%s fails on a blank page; install the package tesseract-ocr and those of its languages again", path)
	}
	return program, nil
}

// IsThere reports whether it is still installed. Without one of two languages it would read on, and succeed.
func (p Program) IsThere() bool {
	_, err := os.Stat(p.Path)
	for name := range strings.SplitSeq(p.languages+"+"+turns, "+") {
		if err == nil {
			_, err = os.Stat(filepath.Join(p.data, name+".traineddata"))
		}
	}
	return err == nil
}

// Page is one of a picture file.
type Page struct {
	Path string
	// Index counts from 0, and Resolution is 0 if the file has to tell.
	Index, Resolution int
	// MayBeTurned has the program find out first which way up the page is, which takes a third more time.
	MayBeTurned bool
}

// Arguments returns those that have the program print what [Parse] reads.
func (p Program) Arguments(page Page) []string {
	args := []string{
		page.Path, "stdout", "-l", p.languages, "-c", "tessedit_create_tsv=1", "-c", fmt.Sprint("tessedit_page_number=", page.Index),
	}
	if page.Resolution > 0 {
		args = append(args, "--dpi", fmt.Sprint(page.Resolution))
	}
	if page.MayBeTurned {
		// It is told to turn on little evidence, as a reading that comes out worse is not taken.
		args = append(args, "--psm", "1", "-c", "min_orientation_margin=0", "-c", "min_characters_to_try=10")
	}
	return args
}

package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// parsers returns the children of the indexer.
func (f *fixture) parsers(indexer int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", indexer))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			pids = append(pids, pid)
			f.adopt(pid)
		}
	}
	return pids
}

// parserOf waits for the process that has a file of the source open.
func (f *fixture) parserOf(name string) (found int) {
	indexer := f.status().IndexerPID
	eventually(f.t, func() error {
		for _, found = range f.parsers(indexer) {
			open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", found))
			for _, link := range open {
				// Between its fork and its exec, a child has all of the indexer's files.
				command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", found))
				if target, _ := os.Readlink(link); target == f.behind(name) && strings.Contains(string(command), "parser") {
					return nil
				}
			}
		}
		return errors.New("no parser has opened " + name)
	})
	return found
}

func TestAPDFThatHangsOrCrashesItsParserCostsOnlyItself(t *testing.T) {
	heavy(t)
	t.Parallel()
	f := mounted(t, files{"before.pdf": pdfOf("okapi", 1, 1), "inside.zip": zipOf(t, "first.txt", "once", "a.pdf", pdfOf("okapi", 1, 1))})
	for name, signal := range map[string]syscall.Signal{"hangs.pdf": syscall.SIGSTOP, "crashes.pdf": syscall.SIGSEGV} {
		files{name: pdfOf("a long report about "+name, 5000, 70)}.write(t, f.mnt)
		check(t, syscall.Kill(f.parserOf(name), signal))
	}
	files{"after.pdf": pdfOf("okapi too", 1, 1)}.write(t, f.mnt)
	f.ok("wait", f.mnt)
	for range 2 {
		f.expect("okapi", "before.pdf", "after.pdf", "inside.zip")
		f.expect("name=hangs OR name=crashes", "hangs.pdf", "crashes.pdf")
		wantList(t, f.problems(), "crashes.pdf", "hangs.pdf")
		wantMention(t, f.ok("why", f.in("hangs.pdf")), "parser hang")
		wantMention(t, f.ok("why", f.in("crashes.pdf")), "crashed")
		parsers := f.parsers(f.status().IndexerPID)
		f.unmount()
		for _, pid := range parsers {
			wantAbsent(t, fmt.Sprint("/proc/", pid))
		}
		if f.mount(); f.status().FilesRead != 0 {
			t.Errorf("files were tried again: %+v", f.status())
		}
	}
	files{"hangs.pdf": pdfOf("zebu", 1, 1)}.write(t, f.mnt)
	f.ok("wait", f.mnt)
	f.expect("zebu", "hangs.pdf")
	wantList(t, f.problems(), "crashes.pdf")
}

func TestAStoppedParserDiesWithItsIndexer(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a.docx": docxOf(t, "okapi")})
	f.mayLog = true
	indexer := f.status().IndexerPID
	parsers := f.parsers(indexer)
	if len(parsers) == 0 {
		t.Fatal("the indexer has no parser")
	}
	check(t, errors.Join(syscall.Kill(parsers[0], syscall.SIGSTOP), syscall.Kill(indexer, syscall.SIGKILL)))
	eventually(t, func() error {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", parsers[0])); err == nil && !strings.Contains(string(stat), ") Z") {
			return fmt.Errorf("the parser lives: %s", stat)
		}
		return nil
	})
}

func TestAParserThatIsKilledFromOutsideGetsASecondTry(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a.html": "<p>okapi"})
	parser := f.parsers(f.status().IndexerPID)[0]
	check(t, syscall.Kill(parser, syscall.SIGSTOP))
	read := f.status().FilesRead
	files{"b.html": "<p>zebu"}.write(t, f.mnt)
	eventually(t, func() error {
		if f.status().FilesRead == read {
			return errors.New("the file is not being read")
		}
		return nil
	})
	check(t, syscall.Kill(parser, syscall.SIGKILL))
	f.expect("zebu", "b.html")
	wantList(t, f.problems())
}

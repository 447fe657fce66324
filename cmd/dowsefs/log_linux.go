package main

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

const (
	logFile    = "log"
	longestLog = 1 << 20
)

// openLog makes the log standard error, so that it also gets the indexer's messages and
// any panic. It reports whether there is one; without an index folder there is none.
func openLog(indexFolder *os.File) bool {
	if indexFolder != nil {
		path := filepath.Join(walker.ProcPath(int(indexFolder.Fd())), logFile)
		if redirect(unix.Stderr, path) {
			go boundLog(path)
			return true
		}
		slog.Warn("this mount has no log")
	}
	redirect(unix.Stderr, os.DevNull)
	return false
}

// boundLog copies and cuts the log, as the indexer has it open too. Lines that are
// written between the two are lost.
func boundLog(path string) {
	for ; ; time.Sleep(2 * time.Second) {
		info, err := os.Stderr.Stat()
		if err != nil || info.Size() <= longestLog {
			continue
		}
		if log, err := os.Open(path); err == nil {
			tail, _ := io.ReadAll(io.NewSectionReader(log, info.Size()-longestLog, longestLog))
			_, _ = os.WriteFile(path+".old", tail, 0o600), log.Close() // the bound matters more
		}
		_ = os.Stderr.Truncate(0)
	}
}

func redirect(fd int, path string) bool {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return false
	}
	defer file.Close()
	return unix.Dup3(int(file.Fd()), fd, 0) == nil
}

package integration

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// onTerminal starts dowsefs on a terminal of its own, and returns the screen.
func (f *fixture) onTerminal(args ...string) (*exec.Cmd, *bufio.Reader) {
	f.t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		lacking(f.t, "pseudo-terminals")
	}
	f.t.Cleanup(func() { _ = screen.Close() })
	_ = screen.SetReadDeadline(time.Now().Add(time.Minute))
	fd := int(screen.Fd())
	check(f.t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(f.t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	check(f.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(f.t, err)
	defer terminal.Close()
	command := f.command(binary, args...)
	command.Stdout, command.Stderr = terminal, terminal
	check(f.t, command.Start())
	return command, bufio.NewReader(screen)
}

func TestLongWorkShowsABarOnATerminal(t *testing.T) {
	t.Parallel()
	f, release := heldUp(t)
	command, screen := f.onTerminal("index", f.source)
	for line := ""; !strings.Contains(line, "0/1 ["); {
		var err error
		line, err = screen.ReadString('\n')
		check(t, err)
	}
	release()
	rest, _ := io.ReadAll(screen) // a terminal ends in EIO
	check(t, command.Wait())
	wantMention(t, string(rest), "Indexed 1 file")
}

func TestControlCharactersAreEscapedOnATerminalOnly(t *testing.T) {
	t.Parallel()
	const name = "a\x1b[2J\nb\u009b\x7f"
	f := newFixture(t, files{name: "fox"})
	f.ok("index", f.source)
	wantList(t, []string{f.ok("search", "source", "fox")}, "source/"+name+"\n")
	for _, flag := range []string{"--", "--json"} {
		command, screen := f.onTerminal("search", "source", flag, "fox")
		shown, _ := io.ReadAll(screen)
		check(t, command.Wait())
		if line := strings.TrimSuffix(string(shown), "\r\n"); strings.ContainsAny(line, "\x1b\n\u009b\x7f") || !strings.Contains(line, "source/a") {
			t.Errorf("with %s the terminal got %q", flag, shown)
		}
	}
}

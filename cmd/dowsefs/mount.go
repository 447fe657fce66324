package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/fusefs"
	"dowsefs/index"
)

type mountOptions struct {
	source, mountpoint string
	settings           *indexOptions
	wait, foreground   bool
	ephemeral, quiet   bool
	fs                 fusefs.Options
	index              index.Options
}

// mountHelper is what mount(8) calls. Like that, it says nothing if all goes well.
var mountCommand, mountHelper = mounting(false), mounting(true)

func mounting(quiet bool) command {
	return command{
		name: "mount", operands: "SOURCE MOUNTPOINT", summary: "Mount SOURCE in the background, and index it",
		define: func(in *invocation) func() error { return defineMount(in, quiet) },
	}
}

func defineMount(in *invocation, quiet bool) func() error {
	o, flags := mountOptions{settings: indexFlags(in), quiet: quiet}, in.flags
	flags.BoolVar(&o.wait, "wait", false, "return when the index has caught up, showing progress")
	flags.BoolVar(&o.foreground, "foreground", false, "stay in the foreground, and log to standard error")
	flags.BoolVar(&o.ephemeral, "ephemeral", false,
		"keep names and metadata in memory, and write nothing to disk until dowsefs promote")
	flags.BoolVar(&o.fs.ReadOnly, "read-only", false, "refuse every change through the mount")
	flags.BoolVar(&o.fs.AllowOther, "allow-other", false, "let other users in, each with their own rights")
	flags.DurationVar(&o.index.Rescan, "rescan", time.Hour,
		"the `DURATION` between full scans, such as 30s or 6h; 0 for none after the first")
	flags.BoolVar(&o.fs.NoWatch, "no-watch", false, "leave changes behind the mount to the full scans")
	flags.BoolVar(&o.fs.NoPassthrough, "no-passthrough", false,
		"serve file data from the daemon, as a mount without privileges does")
	flags.StringVar(&o.fs.SearchDir, "search-dir", ".search", "the `NAME` of the search folder")
	flags.BoolVar(&o.fs.ShowSearch, "show-search", false, "list the search folder at the top of the mount")
	flags.StringVar(&o.fs.SearchesFolder, "searches-folder", "",
		"show a folder of this `NAME` at the top of the mount, in which each new folder is a search")
	lists := flags.StringArrayP("options", "o", nil,
		"give flags as mount(8) does, in a list of `OPTIONS` such as ro,mode=deep")
	return func() error {
		if err := o.applyOptions(flags, *lists); err != nil {
			return err
		}
		o.source, o.mountpoint, o.index.Watch = in.path(), in.operands[1], !o.fs.NoWatch
		return o.run()
	}
}

func isName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/") && len(name) <= 255
}

func (o *mountOptions) run() error {
	switch {
	case !isName(o.fs.SearchDir):
		return errors.New("--search-dir takes one name, without a slash")
	case o.settings.flags.Changed("searches-folder") && !isName(o.fs.SearchesFolder):
		return errors.New("--searches-folder takes one name, without a slash")
	case strings.EqualFold(o.fs.SearchesFolder, o.fs.SearchDir):
		return errors.New("--searches-folder needs another name than that of the search folder")
	case o.index.Rescan < 0:
		return errors.New("--rescan cannot be negative")
	case isDaemon():
		return o.serveAsDaemon()
	case o.foreground:
		return o.serve(nil, func(address string) {
			if _, err := daemon.SdNotify(true, daemon.SdNotifyReady); err != nil {
				warn("systemd cannot be told that the mount is ready: " + err.Error())
			}
			go func() {
				if err := o.announce(address); err != nil && !errors.Is(err, exitIncomplete) {
					warn(err.Error())
				}
			}()
		})
	}
	address, err := startDaemon()
	if err != nil {
		return err
	}
	return o.announce(address)
}

// announce says how to search a mount that is up, and waits for it if asked to.
func (o *mountOptions) announce(address string) error {
	client, err := control.Dial(address, control.AnyOwner)
	if err != nil {
		return fmt.Errorf("reaching the new mount: %w", err)
	}
	defer client.Close()
	out := io.Writer(os.Stdout)
	if o.quiet {
		out = io.Discard
	}
	searchDir := display.Quote(filepath.Join(o.mountpoint, o.fs.SearchDir))
	_, _ = fmt.Fprintf(out, "Mounted %s on %s\n  search:   ls %s/'some words'\n  queries:  cat %[3]s/@help.txt\n",
		display.Quote(o.source), display.Quote(o.mountpoint), searchDir)
	o.announceSearchesFolder(out)
	if !o.wait {
		status, _ := control.Status.Do(context.Background(), client, me())
		if status.Error != "" {
			warn("the files are served, but searches fail: " + status.Error)
		}
		_, _ = fmt.Fprintf(out, "  progress: dowsefs status %s\n", display.Quote(o.mountpoint))
		return nil
	}
	status, err := catchUp(context.Background(), client, false)
	if status.State == "" {
		return fmt.Errorf("the mount is up, but its index is not: %w", err)
	}
	if o.quiet && errors.Is(err, exitIncomplete) {
		return nil // to mount(8), any other code says that nothing is mounted
	}
	if display.IsTerminal(os.Stdout) && !o.quiet {
		fmt.Println(summary(status) + ".")
	}
	return err
}

func (o *mountOptions) announceSearchesFolder(out io.Writer) {
	if o.fs.SearchesFolder == "" {
		return
	}
	path := filepath.Join(o.mountpoint, o.fs.SearchesFolder)
	if realAddress, _, _ := fusefs.Locate(path); realAddress != "" {
		warn(display.Quote(path) + " is a real entry, which hides the searches folder; give --searches-folder another name")
		return
	}
	_, _ = fmt.Fprintf(out, "  by mouse: make a new folder in %s\n", display.Quote(path))
}

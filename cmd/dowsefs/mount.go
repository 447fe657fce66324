package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/fusefs"
	"dowsefs/index"
)

type mountOptions struct {
	source, mountpoint string
	settings           *indexOptions
	wait, foreground   bool
	ephemeral          bool
	fs                 fusefs.Options
	index              index.Options
}

var mountCommand = command{
	name: "mount", operands: "SOURCE MOUNTPOINT", summary: "Mount SOURCE in the background, and index it",
	define: func(flags *pflag.FlagSet) func([]string) error {
		o := mountOptions{settings: indexFlags(flags)}
		flags.BoolVar(&o.wait, "wait", false, "return when the index has caught up, showing progress")
		flags.BoolVar(&o.foreground, "foreground", false, "stay in the foreground, and log to standard error")
		flags.BoolVar(&o.ephemeral, "ephemeral", false, "keep names and metadata in memory, and write nothing to disk until dowsefs promote")
		flags.BoolVar(&o.fs.ReadOnly, "read-only", false, "refuse every change through the mount")
		flags.BoolVar(&o.fs.AllowOther, "allow-other", false, "let other users in, each with their own rights")
		flags.DurationVar(&o.index.Rescan, "rescan", time.Hour, "the time between full scans, such as 30s or 6h; 0 for none after the first")
		flags.BoolVar(&o.fs.NoWatch, "no-watch", false, "leave changes behind the mount to the full scans")
		flags.BoolVar(&o.fs.NoPassthrough, "no-passthrough", false, "serve file data from the daemon, as a mount without privileges does")
		flags.StringVar(&o.fs.SearchDir, "search-dir", ".search", "the `NAME` of the search folder")
		flags.BoolVar(&o.fs.ShowSearch, "show-search", false, "list the search folder at the top of the mount")
		return func(operands []string) error {
			o.source, o.mountpoint, o.index.Watch = operands[0], operands[1], !o.fs.NoWatch
			return o.run()
		}
	},
}

func (o *mountOptions) run() error {
	switch name := o.fs.SearchDir; {
	case name == "" || name == "." || name == ".." || strings.Contains(name, "/") || len(name) > 255:
		return errors.New("--search-dir takes one name, without a slash")
	case o.index.Rescan < 0:
		return errors.New("--rescan cannot be negative")
	case isDaemon():
		return o.serveAsDaemon()
	case o.foreground:
		return o.serve(nil, func(address string) {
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
	client, err := control.Dial(address, -1)
	if err != nil {
		return fmt.Errorf("reaching the new mount: %w", err)
	}
	defer client.Close()
	searchDir := display.Quote(filepath.Join(o.mountpoint, o.fs.SearchDir))
	fmt.Printf("Mounted %s on %s\n  search:   ls %s/'some words'\n  queries:  cat %[3]s/@help.txt\n",
		display.Quote(o.source), display.Quote(o.mountpoint), searchDir)
	if !o.wait {
		if status, err := client.Status(me()); err == nil && status.Error != "" {
			warn("the files are served, but searches fail: " + status.Error)
		}
		fmt.Printf("  progress: dowsefs status %s\n", display.Quote(o.mountpoint))
		return nil
	}
	status, err := catchUp(client, false, nil)
	if status.State == "" {
		return fmt.Errorf("the mount is up, but its index is not: %w", err)
	}
	if display.IsTerminal(os.Stdout) {
		fmt.Println(summary(status) + ".")
	}
	return err
}

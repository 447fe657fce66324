// Package mounting puts a FUSE file system into the mount table, and takes it out again.
package mounting

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Options say how to mount. Package fusefs explains each.
type Options struct {
	Name                                string
	ReadOnly, AllowOther, NoPassthrough bool
	Generic                             []string
}

// Attach mounts directly as root, and through fusermount3 otherwise. go-fuse's own
// direct mount would hand /dev/fuse on to every child process, and one of those
// keeps a killed mount hanging.
func Attach(fs fuse.RawFileSystem, mountpoint string, options Options) (*fuse.Server, error) {
	o := mountOptions(options)
	if os.Geteuid() != 0 {
		o.Options = append(o.Options, options.Generic...)
		server, err := fuse.NewServer(fs, mountpoint, o)
		if err != nil {
			return nil, fmt.Errorf("%s; you need the right to write to the mountpoint, and --allow-other needs user_allow_other in /etc/fuse.conf",
				strings.TrimSpace(err.Error()))
		}
		return server, nil
	}
	fd, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("opening /dev/fuse: %w; run modprobe fuse, or give the container --device /dev/fuse", err)
	}
	data := append(o.Options, fmt.Sprintf("fd=%d,rootmode=%o,user_id=0,group_id=%d", fd, unix.S_IFDIR, os.Getegid()))
	if options.AllowOther {
		data = append(data, "allow_other")
	}
	flags := uintptr(unix.MS_NOSUID | unix.MS_NODEV)
	if options.ReadOnly {
		flags |= unix.MS_RDONLY
	}
	for _, name := range options.Generic {
		flags |= genericFlags[name]
	}
	if err := unix.Mount(options.Name, mountpoint, Type, flags, strings.Join(data, ",")); err != nil {
		_ = unix.Close(fd)
		if errors.Is(err, unix.EPERM) {
			err = fmt.Errorf("%w; in a container, mounting needs --cap-add SYS_ADMIN", err)
		}
		return nil, err
	}
	server, err := fuse.NewServer(fs, fmt.Sprintf("/dev/fd/%d", fd), o)
	if err != nil {
		return nil, errors.Join(err, Unmount(mountpoint, true)) // go-fuse would leave it there, dead
	}
	return server, nil
}

var genericFlags = map[string]uintptr{"noexec": unix.MS_NOEXEC, "noatime": unix.MS_NOATIME, "sync": unix.MS_SYNCHRONOUS, "dirsync": unix.MS_DIRSYNC}

// Type is the type of a mount in the mount table.
const Type = "fuse.dowsefs"

func mountOptions(options Options) *fuse.MountOptions {
	o := &fuse.MountOptions{
		FsName: options.Name, Name: "dowsefs",
		AllowOther:    options.AllowOther,
		EnableAcl:     options.AllowOther,
		EnableLocks:   true,
		MaxWrite:      1 << 20,
		MaxBackground: 64,
		MaxStackDepth: 2, // for a source on overlayfs
		// Splicing would turn a read error of the source into another one.
		DisableSplice:     true,
		ExtraCapabilities: fuse.CAP_DONT_MASK | fuse.CAP_READDIRPLUS_AUTO | fuse.CAP_HANDLE_KILLPRIV_V2,
		Logger:            slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	// On a private mount the source alone decides, which is also right for a share
	// whose owners and modes mean nothing on this machine.
	if options.AllowOther {
		o.Options = append(o.Options, "default_permissions")
	}
	if options.ReadOnly {
		o.Options = append(o.Options, "ro")
	}
	if options.NoPassthrough {
		o.DisabledCapabilities |= fuse.CAP_PASSTHROUGH
	}
	return o
}

package volumes

import (
	"cmp"
	"context"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// Look is [walker.Source.Look].
func (v *Volumes) Look(ctx context.Context, path string) (walker.Sighting, error) {
	return askAbout(ctx, v, path, func() walker.Sighting { return v.source.Look(path) })
}

// Glance is [walker.Source.Glance].
func (v *Volumes) Glance(ctx context.Context, path string) (walker.Stat, error) {
	seen, err := askAbout(ctx, v, path, func() (e walker.Entry) {
		e.Stat, e.Err = v.source.Glance(path)
		return e
	})
	return seen.Stat, cmp.Or(err, seen.Err)
}

// askAbout is ask for a call that has a path in use while it runs.
func askAbout[T any](ctx context.Context, v *Volumes, path string, call func() T) (none T, _ error) {
	hold, err := v.hold(ctx, path)
	if err != nil {
		return none, err
	}
	defer hold.release()
	return ask(ctx, v.mountAt(path).crew, call, nil)
}

// Peek lists one name of a folder. The outcome is nil if there is one, [io.EOF] if the folder is empty,
// and otherwise why it cannot be listed.
func (v *Volumes) Peek(ctx context.Context, path string) (outcome, _ error) {
	return ask(ctx, v.mountAt(path).crew, func() error { return v.peek(path) }, nil)
}

func (v *Volumes) peek(path string) error {
	fd, err := v.source.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return err
}

// Ping is [walker.Source.Ping].
func (v *Volumes) Ping(ctx context.Context, path string) error {
	return v.do(ctx, path, func() error { return v.source.Ping(path) })
}

// Approach is [walker.Source.Approach]. If the volume is silent, the rules stay as they were.
func (v *Volumes) Approach(ctx context.Context, path string) {
	_ = v.do(ctx, path, func() error {
		v.source.Approach(path)
		return nil
	})
}

// Affected is [walker.Source.Affected].
func (v *Volumes) Affected(ctx context.Context, path string) []string {
	folders, _ := ask(ctx, v.mountAt(path).crew, func() []string { return v.source.Affected(path) }, nil)
	return folders
}

// Listing is the content of one folder.
type Listing struct {
	walker.Listing
	// Mountpoints has the names that are left out of Entries, as they lie on other volumes.
	Mountpoints []string
}

// Hooks are called by the crew in the middle of a listing, even after its caller has given up.
// Each may be nil.
type Hooks struct {
	// Opened gets the folder before its names are read, which is when to start watching it.
	Opened func(path string, fd int, st walker.Stat)
	// Listed gets the listing, and returns the entries whose tags are worth reading.
	Listed func(*walker.Listing) []*walker.Entry
}

// List lists one folder, and touches no other volume.
func (v *Volumes) List(ctx context.Context, path string, hooks Hooks) Listing {
	v.mountAt(path).isIndexed.Store(true)
	list := func() Listing { return v.list(path, hooks) }
	if mountpoints := v.mountpointsIn(path); len(mountpoints) > 0 {
		list = func() Listing { return v.listAround(path, mountpoints, hooks) }
	}
	l, err := askAbout(ctx, v, path, list)
	if err != nil {
		l.Path, l.Err = path, err
	}
	return l
}

func (v *Volumes) mountpointsIn(path string) (names []string) {
	for _, m := range (*v.mounts.Load())[1:] {
		if folder, name := walker.Split(m.path); folder == path {
			names = append(names, name)
		}
	}
	return names
}

func (v *Volumes) list(path string, hooks Hooks) (listing Listing) {
	v.source.Scan(context.Background(), path, hooks.Opened, func(l *walker.Listing) []string {
		if hooks.Listed != nil {
			l.ReadTagsOf(hooks.Listed(l))
		}
		listing.Listing = *l
		return nil
	})
	return listing
}

// listAround goes name by name, since a plain listing would examine the mountpoints too.
func (v *Volumes) listAround(path string, mountpoints []string, hooks Hooks) (l Listing) {
	l.Path = path
	fd, err := v.source.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		l.Err = err
		return l
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	l.Folder, l.Err = v.source.StatOpen(fd, path)
	if l.Err != nil {
		return l
	}
	if hooks.Opened != nil {
		hooks.Opened(path, fd, l.Folder)
	}
	v.source.Approach(walker.Join(path, mountpoints[0]))
	var names []string
	names, l.Err = folder.Readdirnames(-1)
	for _, name := range names {
		if slices.Contains(mountpoints, name) {
			l.Mountpoints = append(l.Mountpoints, name)
			continue
		}
		seen := v.source.Look(walker.Join(path, name))
		if seen.FolderErr != nil || seen.Folder.Inode != l.Folder.Inode {
			l.Err = cmp.Or(seen.FolderErr, error(syscall.ENOENT)) // the folder has left its path
			break
		}
		if !walker.Gone(seen.Err) {
			l.Entries = append(l.Entries, seen.Entry)
		}
	}
	if hooks.Listed != nil {
		hooks.Listed(&l.Listing) // a look has read the tags already
	}
	return l
}

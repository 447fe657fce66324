package folder

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/BurntSushi/toml"
	"golang.org/x/sys/unix"

	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/walker"
)

// Root is the folder's part of a [cluster.Identity].
type Root struct {
	ID     uint64
	Leases []uint64
	// madeAt is a digest of the machine and the folder that the id was made for.
	madeAt uint64
}

// The file has the id and the digest in its first line, and then a line for each lease.
const rootLine, leaseLine = "%016x %016x\n", "%016x\n"

// Root returns what the index is called on any cluster. A copy of the folder gets an id of its
// own: under one id, each would delete the other's documents.
func (f *Folder) Root() (Root, error) {
	st, err := walker.StatAt(unix.AT_FDCWD, f.Dir()+"/.")
	if err != nil {
		return Root{}, err
	}
	machine, _ := os.ReadFile("/etc/machine-id")
	here := cluster.Digest(fmt.Append(machine, cmp.Or(uint64(st.Born), st.Inode)))
	root, isKnown := f.readRoot()
	switch {
	case !isKnown:
		return f.writeRoot(Root{ID: rand.Uint64(), madeAt: here})
	case root.madeAt != here:
		root.madeAt = here
		return f.ReplaceRoot(root, "This index folder is a copy")
	}
	return root, nil
}

// ReplaceRoot leaves a root id to another index folder, and returns a new one.
func (f *Folder) ReplaceRoot(old Root, reason string) (Root, error) {
	f.Notify(fmt.Sprintf("%s, so it has its own place on the cluster. "+
		"If the other is gone, delete the index dowsefs-%016x-* there.", reason, old.ID))
	return f.writeRoot(Root{ID: rand.Uint64(), madeAt: old.madeAt})
}

// AddLease returns the root with a new lease, which is on disk.
func (f *Folder) AddLease(root Root) (Root, error) {
	// A snapshot of the cluster that is older than so many starts passes for a clone's index.
	const mostKept = 10_000
	root.Leases = append(root.Leases[max(0, len(root.Leases)-mostKept):], rand.Uint64())
	return f.writeRoot(root)
}

func (f *Folder) readRoot() (root Root, isKnown bool) {
	stored, _ := os.ReadFile(f.Path(rootFile)) // none, if it cannot be read
	lines := bytes.NewReader(stored)
	_, err := fmt.Fscanf(lines, rootLine, &root.ID, &root.madeAt)
	if err != nil {
		return Root{}, false
	}
	for {
		var lease uint64
		if _, err := fmt.Fscanf(lines, leaseLine, &lease); err != nil {
			return root, true
		}
		root.Leases = append(root.Leases, lease)
	}
}

func (f *Folder) writeRoot(root Root) (Root, error) {
	text := fmt.Appendf(nil, rootLine, root.ID, root.madeAt)
	for _, lease := range root.Leases {
		text = fmt.Appendf(text, leaseLine, lease)
	}
	return root, replaceFile(f.Dir(), rootFile, text)
}

// LastEngine returns the cluster that the index in dir has documents on, if any.
func LastEngine(dir string) (last Engine) {
	_, _ = toml.DecodeFile(filepath.Join(dir, engineFile), &last) // none, if it cannot be read
	return last
}

// SetLastEngine records where the documents are now.
func (f *Folder) SetLastEngine(engine Engine) error {
	if engine == (Engine{}) {
		return os.RemoveAll(f.Path(engineFile))
	}
	text, err := toml.Marshal(engine)
	if err != nil {
		return err
	}
	return replaceFile(f.Dir(), engineFile, text)
}

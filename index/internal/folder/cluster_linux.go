package folder

import (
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

// RootID returns what the index is called on any cluster. A copy of the folder, or of its
// machine, gets an id of its own: under one id, each would delete the other's documents.
func (f *Folder) RootID() (uint64, error) {
	const line = "%016x %016x\n"
	st, err := walker.StatAt(unix.AT_FDCWD, f.Dir()+"/.")
	if err != nil {
		return 0, err
	}
	machine, _ := os.ReadFile("/etc/machine-id")
	here := cluster.Digest(fmt.Append(machine, cmp.Or(uint64(st.Born), st.Inode)))
	stored, _ := os.ReadFile(f.Path(rootFile))
	var root, madeAt uint64
	_, err = fmt.Sscanf(string(stored), line, &root, &madeAt)
	if err == nil && madeAt == here {
		return root, nil
	}
	if err == nil {
		f.Notify(fmt.Sprintf("This index folder is a copy, so it has its own place on the cluster. "+
			"If the original is gone, delete the index dowsefs-%016x-* there.", root))
	}
	root = rand.Uint64()
	return root, replaceFile(f.Dir(), rootFile, fmt.Appendf(nil, line, root, here))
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

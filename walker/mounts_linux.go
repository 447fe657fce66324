package walker

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Mount is a file system in a source.
type Mount struct {
	// ID is the kernel's, which gives it to another mount once this one is gone.
	ID int
	// Path is where it is mounted in the source, and empty for the one that holds the top.
	Path   string
	Device uint64
	// Address is the device or the share that was mounted, and Folder what Path shows of that.
	Address, Folder string
	// Expiry, if not 0, is how long it must be left alone to be unmounted by an automounter.
	Expiry time.Duration
	Traits

	// generation tells it from earlier mounts with its ID, where that is known.
	generation int
	helpers    helpers
	// testingCase lets one of the listings that run at once learn the case for all.
	testingCase *sync.Mutex
	// The rest is learnt, as some traits are.
	hasTestedInodes bool
	label           label
}

// holds goes by the device before Linux 5.8.
func (m Mount) holds(st Stat) bool {
	return m.ID == st.MountID || st.MountID == 0 && m.Device == st.Device
}

// isSame reports whether nothing shows that a mount of an earlier reading has gone.
func (m Mount) isSame(other Mount) bool {
	return m.ID == other.ID && m.Device == other.Device && m.Address == other.Address && m.Type == other.Type
}

// mountTable is the last reading of the kernel's.
type mountTable struct {
	mu sync.Mutex
	// signals is the count of mountSignals when it was read.
	signals uint64
	mounts  []Mount
	read    time.Time
	// isStale is set when the mounts are known to differ, or could not be read.
	isStale bool
	// generations counts the mounts that it has met.
	generations int
}

// Mounts returns the file systems that show in the source: first the one that holds its top, and an
// inner one after an outer one. It is cheap, and asks nothing of them, unless the kernel's table has
// never shown the first. The caller must not change the slice.
func (s *Source) Mounts() []Mount {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	// The kernel does not signal the move of a folder that holds a mountpoint, nor that an SMB client
	// has turned serverino off.
	mayDiffer := time.Since(t.read) > time.Second && (len(t.mounts) != 1 || t.mounts[0].HasServer)
	signals := mountSignals().count()
	hasChanged := signals != t.signals
	t.signals = signals
	if t.mounts == nil || t.isStale || hasChanged || mayDiffer {
		s.rereadMounts(hasChanged)
	}
	return t.mounts
}

// rereadMounts needs the table's lock. A reading that fails for want of descriptors or memory proves
// no unmount: the mounts stay as they were, and the next call tries again.
func (s *Source) rereadMounts(hasChanged bool) {
	t := s.table
	mounts, err := s.readMounts(t.mounts)
	hasFailed := isShortage(err)
	if hasFailed && t.mounts != nil {
		mounts = slices.Clone(t.mounts)
	}
	t.replace(mounts, hasChanged)
	t.isStale = hasFailed
}

// isShortage reports whether an error may well pass, unlike that for a /proc that is absent or barred.
func isShortage(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM)
}

// replace keeps what has been learnt of the mounts that stay.
func (t *mountTable) replace(mounts []Mount, hasChanged bool) {
	for i := range mounts {
		m := &mounts[i]
		at := slices.IndexFunc(t.mounts, m.isSame)
		if at < 0 {
			t.meet(m)
			continue
		}
		old := t.mounts[at]
		m.generation, m.helpers, m.testingCase = old.generation, old.helpers, old.testingCase
		m.Case, m.label = old.Case, old.label
		m.hasTestedInodes, m.StableInodes = old.hasTestedInodes, old.StableInodes && m.StableInodes
		m.label.isCurrent = m.label.isCurrent && !hasChanged
	}
	t.mounts, t.read, t.isStale = mounts, time.Now(), false
}

func (t *mountTable) meet(m *Mount) {
	t.generations++
	m.generation, m.testingCase = t.generations, &sync.Mutex{}
	if m.HasServer {
		m.helpers = make(helpers, mostHelpers)
	}
}

// learn changes a mount, and returns it as it is then.
func (t *mountTable) learn(m Mount, change func(*Mount)) Mount {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.mounts, func(other Mount) bool { return other.generation == m.generation })
	if at < 0 {
		change(&m)
		return m
	}
	t.mounts = slices.Clone(t.mounts)
	change(&t.mounts[at])
	return t.mounts[at]
}

// noteUnmount forgets a mount inside the source, even if another has its ID by now.
func (t *mountTable) noteUnmount(id int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.mounts, func(m Mount) bool { return m.ID == id }); at > 0 {
		t.mounts, t.isStale = slices.Delete(slices.Clone(t.mounts), at, at+1), true
	}
}

// Replaced is to be told when the source's descriptor has been made to stand for another folder.
func (s *Source) Replaced() {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mounts = nil
}

// MountAt returns the file system that a path lies on.
func (s *Source) MountAt(path string) Mount {
	mounts := s.Mounts()
	for _, m := range slices.Backward(mounts[1:]) {
		if _, inside := Below(m.Path, path); inside {
			return m
		}
	}
	return mounts[0]
}

// mountOf returns the file system of something that was seen in the source. One that has been
// unmounted since has the traits of an unknown share.
func (s *Source) mountOf(st Stat) Mount {
	mounts := s.Mounts()
	for _, m := range mounts {
		if m.holds(st) {
			return m
		}
	}
	if st.MountID == 0 {
		return mounts[0] // before Linux 5.8, a subvolume
	}
	return Mount{ID: st.MountID, Traits: traitsOf("fuse", "")}
}

func (t *mountTable) noteMove() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.read = time.Time{}
}

// readMounts keeps what was known of the first, which leaves the table if it is detached. It returns
// that one even with an error.
func (s *Source) readMounts(before []Mount) ([]Mount, error) {
	rows, tableErr := mountinfo.GetMounts(nil)
	top, _ := os.Readlink(ProcPath(s.fd))
	id, idErr := mountIDOf(s.fd)
	first := Mount{ID: id}
	at := slices.IndexFunc(rows, func(row *mountinfo.Info) bool { return row.ID == first.ID })
	switch {
	case at >= 0:
		first = mountOf(rows[at], "")
		first.Folder = path.Join(first.Folder, strings.TrimPrefix(top, rows[at].Mountpoint))
	case before != nil:
		first = before[0]
	default:
		var fs unix.Statfs_t
		_ = unix.Fstatfs(s.fd, &fs)
		first.Traits = traitsOf(cmp.Or(typeNames[uint32(fs.Type)], "unknown"), "")
	}
	inside := map[int][]Mount{}
	for _, row := range rows {
		if at, isBelow := Below(strings.Trim(top, "/"), strings.Trim(row.Mountpoint, "/")); isBelow && at != "" {
			inside[row.Parent] = append(inside[row.Parent], mountOf(row, at))
		}
	}
	return appendShown(nil, first, inside), cmp.Or(tableErr, idErr)
}

// appendShown adds a mount and those on it, but for the ones that others cover.
func appendShown(shown []Mount, m Mount, byParent map[int][]Mount) []Mount {
	children := byParent[m.ID]
	if !slices.ContainsFunc(children, func(child Mount) bool { return child.Path == m.Path }) {
		shown = append(shown, m)
	}
	for _, child := range children {
		isCovered := slices.ContainsFunc(children, func(other Mount) bool {
			rest, isBelow := Below(other.Path, child.Path)
			return isBelow && rest != ""
		})
		if !isCovered {
			child.Expiry = cmp.Or(child.Expiry, m.Expiry)
			shown = appendShown(shown, child, byParent)
		}
	}
	return shown
}

func mountOf(row *mountinfo.Info, at string) Mount {
	m := Mount{
		ID: row.ID, Path: at, Device: unix.Mkdev(uint32(row.Major), uint32(row.Minor)),
		Address: row.Source, Folder: row.Root, Traits: traitsOf(row.FSType, row.VFSOptions),
	}
	if m.Automount {
		m.Expiry = time.Duration(numberAfter(row.VFSOptions, ",", "timeout=")) * time.Second
	}
	return m
}

func mountIDOf(fd int) (int, error) {
	info, err := os.ReadFile("/proc/self/fdinfo/" + strconv.Itoa(fd))
	return numberAfter(string(info), "\n", "mnt_id:"), err
}

// numberAfter returns the value of a key in a list, or 0.
func numberAfter(list, separator, key string) int {
	for item := range strings.SplitSeq(list, separator) {
		if value, isKey := strings.CutPrefix(item, key); isKey {
			n, _ := strconv.Atoi(strings.TrimSpace(value))
			return n
		}
	}
	return 0
}

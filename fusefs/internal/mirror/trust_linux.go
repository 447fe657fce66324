package mirror

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// How long the kernel may trust a name or an attribute, and so how long a change
// behind the mount may go unseen.
const (
	CacheTime = time.Second
	// watchedTime is for folders that the mount watches. It has a watcher of its own,
	// since what programs see must not depend on an indexer that may hang.
	watchedTime = time.Minute
)

// watches ties the mount's watcher to its nodes, under the mirror's mu.
type watches struct {
	watcher *walker.Watcher // nil if there is none
	folders map[walker.Watch]*Node
	most    int
}

// trust is what the kernel may have cached of a node, under the mirror's mu.
type trust struct {
	// told is the state that it was last given.
	told version
	// paged is the state of a file whose pages it may keep from one open to the next.
	paged version
	// The rest is of folders. watch is 0 if there is none, and news counts its events.
	watch walker.Watch
	tried bool
	news  uint64
	// listed is the state of which the kernel has the whole listing, with every entry
	// looked up, and listedAt is since when.
	listed   version
	listedAt time.Time
}

// version differs whenever an inode's attributes do, but for its access time.
type version struct {
	size, blocks uint64
	mtime, ctime unix.StatxTimestamp
	rights       [4]uint32
}

func (st *stat) version() version {
	return version{st.Size, st.Blocks, st.Mtime, st.Ctime, [4]uint32{uint32(st.Mode), st.Uid, st.Gid, st.Nlink}}
}

// stat makes up what a version leaves out.
func (v version) stat() *stat {
	return &stat{Statx_t: unix.Statx_t{
		Size: v.size, Blocks: v.blocks, Atime: v.mtime, Mtime: v.mtime, Ctime: v.ctime,
		Mode: uint16(v.rights[0]), Uid: v.rights[1], Gid: v.rights[2], Nlink: v.rights[3],
	}}
}

// startWatching leaves most of the user's watches to the indexer and other programs.
func (m *Mirror) startWatching() {
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	most, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	if watcher, err := m.source.NewWatcher(); err == nil {
		m.watches = watches{watcher: watcher, folders: map[walker.Watch]*Node{}, most: most / 8}
	}
}

// cover watches a folder before anything in it is looked at, and returns the count
// of its events so far.
func (m *Mirror) cover(folder *Node, fd int) (news uint64) {
	w := &m.watches
	m.mu.Lock()
	wanted := !folder.tried && folder.volume.isWatchable() && len(w.folders) < w.most
	folder.tried, news = folder.tried || wanted, folder.news
	device := folder.lastKey.device
	m.mu.Unlock()
	if !wanted {
		return news
	}
	watch, err := w.watcher.Add(fd, walker.Stat{Device: device})
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil && w.folders[watch] == nil { // a bind mount can show a folder twice
		w.folders[watch], folder.watch = folder, watch
		folder.news++ // for those who have looked meanwhile
	}
	return folder.news
}

// uncover needs mu.
func (m *Mirror) uncover(n *Node) {
	if n.watch != 0 {
		delete(m.watches.folders, n.watch)
		m.watches.watcher.Remove(n.watch)
		n.watch = 0
	}
}

// tell notes what the kernel is about to be given, and returns how long it may keep
// that. It needs mu.
func (n *Node) tell(st *stat) time.Duration {
	n.told = st.version()
	switch {
	case len(n.places) != 1 || n.places[0].parent.watch == 0 || st.otherNames() != 0:
	case n.kind == unix.S_IFDIR && n.watch == 0:
	case !n.isOpenForWriting(): // stores to a mapping give no event
		return watchedTime
	}
	return CacheTime
}

// nameTime is how long the kernel may keep a name. While a retry holds the node, each call
// must look it up, or it would get the held file after that was replaced. It needs mu.
func (n *Node) nameTime(usual time.Duration) time.Duration {
	if n.retries > 0 {
		return 0
	}
	return usual
}

// newsOf counts the events that may concern a node's attributes.
func (n *Node) newsOf() uint64 {
	if len(n.places) == 0 {
		return n.news
	}
	return n.news + n.places[0].parent.news
}

// listingFlags lets the kernel list an unchanged folder by itself. That pays only while
// it has the entries too, or each would take a lookup of its own. It needs mu.
func (n *Node) listingFlags(st *stat) uint32 {
	const tick = 25 * time.Millisecond // within which another change leaves the same times
	if n.watch != 0 && n.listed == st.version() && time.Since(n.listedAt) < watchedTime {
		return fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
	}
	n.listed, n.listedAt = version{}, time.Now()
	if !n.volume.isWatchable() || st.Ctime.Nsec == 0 || n.listedAt.Sub(time.Unix(st.Ctime.Sec, int64(st.Ctime.Nsec))) < tick {
		return 0
	}
	n.listed = st.version()
	return fuse.FOPEN_CACHE_DIR
}

// pageFlags keeps the pages of a file that had long been at rest when they were read.
// Until then, stores to a mapping may leave its times as they are. It needs mu.
func (n *Node) pageFlags(st *stat) uint32 {
	if n.backing != 0 {
		return 0
	}
	if n.paged == st.version() {
		return fuse.FOPEN_KEEP_CACHE
	}
	n.paged = version{}
	if n.volume.isWatchable() && len(n.places) > 0 && n.places[0].parent.watch != 0 && time.Since(time.Unix(st.Ctime.Sec, 0)) > writebackTime {
		n.paged = st.version()
	}
	return 0
}

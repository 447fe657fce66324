package walker

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// Trusting returns the same source, whose looks and scans give only what each file system can be
// trusted for. It learns that as it goes, writes nothing for it, and shows it in its [Source.Mounts].
//
// An inode number, birth time or change time that proves nothing is 0. A folder on a share or on a
// disk without stable numbers has a digest of that file system's name as its birth time, so that it
// differs from one of another file system in its place. Looks and scans also enter automount points.
func (s *Source) Trusting() *Source {
	trusting := s.WithRules(s.rules)
	trusting.trusts = true
	return trusting
}

// rawStat asks a file system only for what the source will use, since more may cost a round trip.
// The mount is the one that the name most likely lies on; it returns the right one.
func (s *Source) rawStat(on Mount, fd int, name string) (Stat, Mount, error) {
	if !s.trusts {
		st, err := StatAt(fd, name)
		return st, on, err
	}
	st, err := statAt(fd, name, on.BirthTimes, 0)
	if err != nil || on.holds(st) {
		return st, on, err
	}
	other := s.mountOf(st)
	if other.BirthTimes && !on.BirthTimes {
		st, err = StatAt(fd, name)
	}
	return st, other, err
}

// trusted cuts down what a name in an open folder has shown.
func (s *Source) trusted(on Mount, fd int, name string, st Stat) Stat {
	const topOfFUSE = 1
	if !s.trusts {
		return st
	}
	isTopOfFUSE := on.isFUSE() && st.Inode == topOfFUSE
	if on.isFUSE() && !on.hasTestedInodes && !isTopOfFUSE {
		on = s.testInodes(on, fd, name, st)
	}
	if !on.StableInodes && !isTopOfFUSE {
		st.Inode = 0
	}
	if !on.ChangeTimes {
		st.Changed = 0
	}
	if !on.BirthTimes {
		st.Born = 0
	}
	if st.IsFolder() && (on.identity == byAddress || on.identity == bySerial) {
		st.Born = s.labelOf(on).digest
	}
	return st
}

// StatOpen looks at what has been opened at a path.
func (s *Source) StatOpen(fd int, path string) (Stat, error) {
	st, on, err := s.rawStat(s.MountAt(path), fd, "")
	if err != nil {
		return st, err
	}
	return s.trusted(on, fd, "", st), nil
}

// ShowsNodeID reports whether the inode number of a name in an open folder is only the id of a FUSE
// node. Those are given out as the kernel asks for names, and last while it caches them. A file handle
// has the id, and costs no call.
func ShowsNodeID(fd int, name string, inode uint64) (bool, error) {
	const fuseHandle = 0x81
	handle, _, err := unix.NameToHandleAt(fd, name, unix.AT_EMPTY_PATH)
	if err != nil || handle.Type() != fuseHandle {
		return false, err
	}
	high, low := binary.NativeEndian.Uint32(handle.Bytes()), binary.NativeEndian.Uint32(handle.Bytes()[4:])
	return inode == uint64(high)<<32|uint64(low), nil
}

func (s *Source) testInodes(on Mount, fd int, name string, st Stat) Mount {
	showsNodes, err := ShowsNodeID(fd, name, st.Inode)
	if Gone(err) {
		return on
	}
	return s.table.learn(on, func(m *Mount) {
		if !m.hasTestedInodes {
			m.hasTestedInodes, m.StableInodes = true, m.StableInodes && !showsNodes
		}
	})
}

// testCase asks for an entry of an open folder in the other case, unless the answer is known. A file
// suits best: the kernel takes a folder that it meets under a second name for moved.
func (s *Source) testCase(on Mount, fd int, names []string, suits func(Stat) bool) {
	if !s.trusts || on.Case != "" {
		return
	}
	for _, name := range names {
		other := strings.Map(swapASCIICase, name)
		if other == name || !utf8.ValidString(name) || slices.Contains(names, other) {
			continue
		}
		if st, err := statAt(fd, name, false, unix.AT_STATX_DONT_SYNC); err != nil || !suits(st) {
			continue
		}
		_, err := statAt(fd, other, false, 0)
		_, stillThere := statAt(fd, name, false, unix.AT_STATX_DONT_SYNC)
		switch {
		case err == nil:
			s.table.learn(on, func(m *Mount) { m.Case = CaseIgnored })
		case Gone(err) && stillThere == nil:
			s.table.learn(on, func(m *Mount) { m.Case = CaseExact })
		}
		return
	}
}

// testCaseInPassing is for a listing, which has no need of the answer itself.
func (s *Source) testCaseInPassing(on Mount, fd int, names []string) {
	if on.Case == "" && on.testingCase != nil && on.testingCase.TryLock() {
		defer on.testingCase.Unlock()
		s.testCase(on, fd, names, Stat.IsFile)
	}
}

// swapASCIICase leaves other letters alone, of which file systems have different tables.
func swapASCIICase(r rune) rune {
	if r <= unicode.MaxASCII && unicode.IsLetter(r) {
		return r ^ ('a' - 'A')
	}
	return r
}

// Names returns those that a folder lists.
func (s *Source) Names(path string) ([]string, error) {
	fd, err := s.openFolder(path)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err == nil {
		s.testCase(s.MountAt(path), fd, names, Stat.IsFile)
		s.testCase(s.MountAt(path), fd, names, Stat.IsFolder)
	}
	return names, err
}

// Glance tells whether a folder may hold other names now, at the cost of one round trip: its Stat
// then differs from that of its last [Listing].
func (s *Source) Glance(path string) (Stat, error) {
	fd, err := s.Open(path, unix.O_PATH)
	if err != nil {
		return Stat{}, err
	}
	defer unix.Close(fd)
	if s.MountAt(path).cachesLong {
		_, _ = statAt(fd, "", false, unix.AT_STATX_FORCE_SYNC) // which fills the cache
	}
	return s.StatOpen(fd, path)
}

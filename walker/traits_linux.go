package walker

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Traits say what a file system can be trusted for. This file is the one place that knows file
// systems by name.
type Traits struct {
	// Type is the name in the mount table, such as ext4 or fuse.sshfs.
	Type string
	// HasServer is set where another machine or process answers the calls. So they can be slow or
	// hang, a close can fail, and a file that is removed while open leaves a trace.
	HasServer bool
	// Events is set where inotify tells of every change.
	Events bool
	// StableInodes is set where a file keeps its number, also after the next mount.
	StableInodes bool
	// BirthTimes is set where a file's birth time, if it has one, stays for life.
	BirthTimes bool
	// ChangeTimes is set where a file's change time is stored, and no program can put it back.
	ChangeTimes bool
	// Grain is the longest time within which two writes may leave the same times.
	Grain time.Duration
	Case  Case
	// Rights says who decides what a user may open.
	Rights Judge
	// HandleLocks is set where a range lock is mandatory, and belongs to the open file.
	HandleLocks bool
	// OpenerRights is set where a server takes reads and writes to come from whoever opened the file.
	OpenerRights bool
	// HidesLinks is set where a server shows a symlink as its target, so that one file has several paths.
	HidesLinks bool
	// Automount is set where entering a folder has another file system mounted on it.
	Automount bool

	identity identity
	// cachesLong is set where the kernel may take a folder's times from its cache for a minute.
	cachesLong bool
	// freshAtOpen is set where opening a file replaces the times that the client had cached, or guessed.
	freshAtOpen bool
	// lateClose is set where the client keeps a closed file open on the server for a while, unless it has
	// seen a call about locks. Removed under another spelling meanwhile, its name cannot be used again.
	lateClose bool
}

// Case says whether names that differ only in case are two names. It is empty where only the file
// system itself can tell.
type Case string

// The ways of treating case.
const (
	CaseExact   Case = "exact"
	CaseIgnored Case = "ignored"
)

// Judge is who decides about rights.
type Judge string

// The judges.
const (
	// ByModes is this kernel, by the modes and POSIX ACLs that it shows.
	ByModes Judge = "modes"
	// ByServer is a server that is told who asks, and may have rules that no mode shows.
	ByServer Judge = "server"
	// ByLogin is a server that takes every user for the account that mounted it.
	ByLogin Judge = "login"
)

// identity is how a file system is told from another in its place. Without one, only the number and
// the birth time of its top tell.
type identity uint8

const (
	// byID is the id that statfs gives. Most file systems make that up at each mount.
	byID identity = iota + 1
	// bySubvolume is that id too, but each subvolume has its own, and repeats the inode numbers.
	bySubvolume
	// bySerial is the serial number in the boot sector of its device.
	bySerial
	// byAddress is the server and the folder on it, as the mount table names them.
	byAddress
)

const (
	// fineGrain is above the tick of Linux's, Windows's and exFAT's clocks.
	fineGrain = 25 * time.Millisecond
	fatGrain  = 2 * time.Second
)

// traitsOf goes by a row of the mount table.
func traitsOf(fsType, options string) Traits {
	has := func(option string) bool { return slices.Contains(strings.Split(options, ","), option) }
	t := Traits{Type: fsType, Events: true, StableInodes: true, ChangeTimes: true, Grain: fineGrain, Rights: ByModes}
	share := t
	share.HasServer, share.Events, share.Rights, share.identity = true, false, ByServer, byAddress
	family, _, _ := strings.Cut(fsType, ".")
	switch family {
	case "ext2", "ext3", "ext4":
		t.BirthTimes, t.identity = true, byID
	case "btrfs":
		t.BirthTimes, t.identity, t.Case = true, bySubvolume, CaseExact
	case "xfs", "f2fs", "bcachefs", "zfs", "tmpfs":
		t.BirthTimes = true
	case "vfat", "msdos":
		t.StableInodes, t.ChangeTimes, t.identity, t.Case, t.Grain = false, false, bySerial, CaseIgnored, fatGrain
	case "exfat":
		t.StableInodes, t.ChangeTimes, t.identity, t.Case = false, false, bySerial, CaseIgnored
	case "autofs":
		t.Automount, t.Case = true, CaseExact
	case "9p", "virtiofs", "ceph", "afs", "lustre", "gpfs", "gfs2", "ocfs2", "vboxsf":
		t = share
	case "nfs", "nfs4":
		t = share
		t.cachesLong, t.freshAtOpen = true, true
	case "cifs", "smb3":
		t = share
		t.StableInodes, t.HandleLocks = has("serverino"), !has("nobrl")
		t.freshAtOpen, t.lateClose, t.HidesLinks = true, true, true
		if has("nounix") { // not left to a test: this client stops trusting inode numbers if a folder has two names
			t.Case = CaseIgnored
		}
		if !has("multiuser") {
			t.Rights = ByLogin
		}
	case "fuse", "fuseblk":
		t = share
		if !has("allow_other") {
			t.Rights = ByLogin
		}
	}
	switch fsType {
	case "fuseblk":
		t.identity = bySerial
	case "fuse.sshfs", "fuse.rclone":
		t.StableInodes, t.ChangeTimes, t.Grain, t.Rights = false, false, time.Second, ByLogin
	}
	t.OpenerRights = t.Rights == ByServer && !t.isFUSE()
	return t
}

// IsLeftover reports whether a name is one under which NFS or libfuse keeps a file that was removed
// while open. It goes with the last close.
func IsLeftover(name string) bool {
	return strings.HasPrefix(name, ".nfs") || strings.HasPrefix(name, ".fuse_hidden")
}

// isFUSE reports whether a program serves the file system, which may then be of any kind.
func (t Traits) isFUSE() bool { return strings.HasPrefix(t.Type, "fuse") }

// typeNames is for a file system that the mount table does not show, as in a chroot.
var typeNames = map[uint32]string{
	unix.EXT4_SUPER_MAGIC: "ext4", unix.BTRFS_SUPER_MAGIC: "btrfs", unix.XFS_SUPER_MAGIC: "xfs",
	unix.TMPFS_MAGIC: "tmpfs", unix.MSDOS_SUPER_MAGIC: "vfat", unix.EXFAT_SUPER_MAGIC: "exfat",
	unix.NFS_SUPER_MAGIC: "nfs", unix.CIFS_SUPER_MAGIC: "cifs", unix.SMB2_SUPER_MAGIC: "cifs",
	unix.FUSE_SUPER_MAGIC: "fuse", unix.V9FS_MAGIC: "9p",
}

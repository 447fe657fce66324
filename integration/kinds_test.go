package integration

import (
	"os"
	"slices"
	"testing"
)

// kindOfRun is what .ci/guest has every fixture's source put on. It is empty outside the guest.
var kindOfRun = os.Getenv("DOWSEFS_KIND")

var (
	fatKinds    = []string{"vfat", "exfat"}
	smbKinds    = []string{"smb", "smb-noserverino"}
	serverKinds = []string{"smb", "smb-noserverino", "nfs", "sshfs"}
)

// kindFor returns the kind of source for a test: in the guest that of the run, if it is among those
// given, and on the host the stand-in, if there is one. The name of such a test starts with TestOnA,
// by which .ci/guest finds it.
func kindFor(t *testing.T, standIn string, kinds ...string) string {
	t.Helper()
	switch {
	case slices.Contains(kinds, kindOfRun):
		return kindOfRun
	case kindOfRun != "" || standIn == "":
		t.Skipf("it runs under .ci/guest, on %v", kinds)
	}
	t.Parallel()
	needRoot(t)
	needFUSE(t)
	needPrograms(t, sourceKinds[standIn].programs...)
	return standIn
}

// feature is something that not every kind of source has.
type feature uint

const (
	symlinks feature = 1 << iota
	hardLinks
	exchanges
	exactCase
	// anySpelling is lacked by a client that caches each spelling of a name by itself. A file that is moved
	// under one then lives on under the others for a while.
	anySpelling
	changeTimes
	stableInodes
	// advisoryLocks bar only other locks, and no reads or writes.
	advisoryLocks
	// quietUnlink leaves a file's time of modification as it is.
	quietUnlink
	// secretAttributes are those of the trusted namespace, which only root may list.
	secretAttributes
	// posixRules are all the finer ones, such as those of modes, owners, special files and attributes.
	posixRules
)

// sourceHas is about the kind of the run.
func sourceHas(wanted feature) bool { return sourceKinds[kindOfRun].lacks&wanted == 0 }

func needFeature(t *testing.T, wanted feature) {
	t.Helper()
	if !sourceHas(wanted) {
		t.Skipf("%s itself would fail it", kindOfRun)
	}
}

// sourceKind says how to make and mount one kind of source. Its scripts run as root. In them $BACKING is the
// disk's image or the server's folder, $AT the mountpoint, and $OWNER the name of the user who runs the tests.
// $OPTIONS ends the list of mount options.
type sourceKind struct {
	// server is the name that guest-server knows; a disk has none.
	server          string
	create, connect string
	lacks           feature
	// programs are those that a stand-in needs.
	programs []string
}

const (
	mountFAT = `mount -o "loop,uid=$OWNER,gid=$OWNER$OPTIONS" "$BACKING" "$AT"`
	offerSMB = `guest-server smb offer "$BACKING"`
	mountSMB = `mount -t cifs "//127.0.0.1/${BACKING##*/}" "$AT" -o "nosharesock,user=$OWNER,password=password"`
	ownedSMB = mountSMB + `",uid=$OWNER,gid=$OWNER$OPTIONS"`
	offerNFS = `guest-server nfs offer "$BACKING" no_root_squash`
	// The clients keep attributes for a second, as that of SMB does by itself. Their own
	// 20 to 60 s would only make the tests wait.
	mountNFS   = `mount -t nfs4 -o "nosharecache,actimeo=1$OPTIONS" "127.0.0.1:$BACKING" "$AT"`
	mountSSHFS = `setpriv --reuid="$OWNER" --regid="$OWNER" --clear-groups \
		sshfs -o "allow_other,reconnect,dcache_timeout=1$OPTIONS" "127.0.0.1:$BACKING" "$AT" &>"$BACKING.log"`
)

const (
	lackedByFAT = symlinks | hardLinks | exchanges | exactCase | changeTimes | stableInodes | quietUnlink | posixRules
	lackedBySMB = symlinks | exchanges | exactCase | anySpelling | advisoryLocks | posixRules
)

var sourceKinds = map[string]sourceKind{
	"vfat":  {create: `truncate -s 128M "$BACKING"; mkfs.vfat "$BACKING"`, connect: mountFAT, lacks: lackedByFAT},
	"exfat": {create: `truncate -s 128M "$BACKING"; mkfs.exfat "$BACKING"`, connect: mountFAT, lacks: lackedByFAT},
	"btrfs": {
		create:  `truncate -s 512M "$BACKING"; mkfs.btrfs -q "$BACKING"`,
		connect: `mount -o "loop,user_subvol_rm_allowed$OPTIONS" "$BACKING" "$AT"; chown "$OWNER:" "$AT"`,
		lacks:   secretAttributes,
	},
	"smb": {server: "smb", create: offerSMB, connect: ownedSMB, lacks: lackedBySMB},
	"smb-noserverino": {
		server: "smb", create: offerSMB, connect: ownedSMB + ",noserverino,nocase",
		lacks: lackedBySMB&^anySpelling | hardLinks | stableInodes,
	},
	// Each of userA, userB and userC has their password in their own keyring, as after cifscreds.
	"smb-multiuser": {server: "smb", create: offerSMB, lacks: lackedBySMB, connect: mountSMB + `",multiuser$OPTIONS"
		for name in usera userb userc; do
			setpriv --reuid=$name --regid=$name --clear-groups keyctl add logon cifs:a:127.0.0.1 $name:password @u
		done`},
	"nfs":             {server: "nfs", create: offerNFS, connect: mountNFS, lacks: exchanges | posixRules},
	"nfs-root-squash": {server: "nfs", create: `guest-server nfs offer "$BACKING" root_squash`, connect: mountNFS},
	"sshfs": {
		server: "ssh", create: `guest-server ssh offer "$BACKING"`, connect: mountSSHFS,
		lacks: hardLinks | exchanges | changeTimes | stableInodes | posixRules,
	},
	// An automount point for an SMB share, which expires after 2 s. Its daemon ends with the guest.
	"autofs": {server: "smb", create: offerSMB, connect: `/etc/modprobe autofs4
		echo "$AT -fstype=cifs,nosharesock,user=$OWNER,password=password$OPTIONS ://127.0.0.1/${BACKING##*/}" >"$BACKING.map"
		echo "/- file:$BACKING.map --timeout=2" >"$BACKING.master"
		setsid automount --foreground --dont-check-daemon "$BACKING.master" &>"$BACKING.log" &
		until grep -q " $AT autofs" /proc/mounts; do sleep 0.2; done`},

	// The stand-ins need no guest. The loop device goes when its last user does.
	"exfat-fuse": {
		create: `truncate -s 64M "$BACKING"; mkfs.exfat "$BACKING"`, programs: []string{"mkfs.exfat", "mount.exfat-fuse"},
		connect: `device=$(losetup --find --show "$BACKING"); trap 'losetup --detach "$device"' EXIT
			mount.exfat-fuse -o "umask=022$OPTIONS" "$device" "$AT"`,
	},
	"bindfs": {server: "none", connect: `bindfs "$BACKING" "$AT" &>"$BACKING.log"`, programs: []string{"bindfs"}},
}

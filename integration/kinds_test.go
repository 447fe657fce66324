package integration

import (
	"os"
	"slices"
	"testing"
)

// kindOfRun is what .ci/guest has every fixture's source put on. It is empty outside the guest.
var kindOfRun = os.Getenv("DOWSEFS_KIND")

var (
	diskKinds   = []string{"vfat", "exfat", "btrfs"}
	serverKinds = []string{"smb", "smb-noserverino", "nfs", "sshfs"}
)

// needKind skips a test unless it runs in the guest on one of these kinds of source. The name of such
// a test starts with TestGuest, by which .ci/guest finds it.
func needKind(t *testing.T, kinds ...string) {
	t.Helper()
	if !slices.Contains(kinds, kindOfRun) {
		t.Skipf("it runs under .ci/guest, on %v", kinds)
	}
}

// sourceKind says how to make and mount one kind of source. Its scripts run as root. In them $BACKING is the
// disk's image or the server's folder, $AT the mountpoint, and $OWNER the name of the user who runs the tests.
// $OPTIONS ends the list of mount options.
type sourceKind struct {
	// server is the name that guest-server knows; a disk has none.
	server          string
	create, connect string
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

var sourceKinds = map[string]sourceKind{
	"vfat":  {create: `truncate -s 128M "$BACKING"; mkfs.vfat "$BACKING"`, connect: mountFAT},
	"exfat": {create: `truncate -s 128M "$BACKING"; mkfs.exfat "$BACKING"`, connect: mountFAT},
	"btrfs": {
		create:  `truncate -s 512M "$BACKING"; mkfs.btrfs -q "$BACKING"`,
		connect: `mount -o "loop,user_subvol_rm_allowed$OPTIONS" "$BACKING" "$AT"; chown "$OWNER:" "$AT"`,
	},
	"smb":             {"smb", offerSMB, ownedSMB},
	"smb-noserverino": {"smb", offerSMB, ownedSMB + ",noserverino"},
	// Each of userA, userB and userC has their password in their own keyring, as after cifscreds.
	"smb-multiuser": {"smb", offerSMB, mountSMB + `",multiuser$OPTIONS"
		for name in usera userb userc; do
			setpriv --reuid=$name --regid=$name --clear-groups keyctl add logon cifs:a:127.0.0.1 $name:password @u
		done`},
	"nfs":             {"nfs", offerNFS, mountNFS},
	"nfs-root-squash": {"nfs", `guest-server nfs offer "$BACKING" root_squash`, mountNFS},
	"sshfs":           {"ssh", `guest-server ssh offer "$BACKING"`, mountSSHFS},
	// An automount point for an NFS export, which expires after 2 s. Its daemon ends with the guest.
	"autofs": {"nfs", offerNFS, `/etc/modprobe autofs4
		echo "$AT -fstype=nfs4,nosharecache,actimeo=1$OPTIONS 127.0.0.1:$BACKING" >"$BACKING.map"
		echo "/- file:$BACKING.map" >"$BACKING.master"
		automount --dont-check-daemon --timeout 2 "$BACKING.master" &>"$BACKING.log"`},
	// This one needs no guest. The loop device goes when its last user does.
	"exfat-fuse": {
		create: `truncate -s 64M "$BACKING"; mkfs.exfat "$BACKING"`,
		connect: `device=$(losetup --find --show "$BACKING"); trap 'losetup --detach "$device"' EXIT
			mount.exfat-fuse -o "umask=022$OPTIONS" "$device" "$AT"`,
	},
}

package integration

import "testing"

// twoSQLiteWriters takes the folders through which each reaches one database.
const twoSQLiteWriters = `
	write() {
		{ echo '.timeout 60000'; echo 'pragma synchronous=off;'; seq -f 'insert into t values (%g);' 300; } | sqlite3 -bail "$1/db"
	}
	sqlite3 "$MNT/db" 'pragma journal_mode=wal; create table t (n)' >/dev/null
	write "$first" & one=$!
	write "$second" & other=$!
	wait $one; wait $other
	sqlite3 "$MNT/db" 'select count(*) from t; pragma integrity_check'`

func TestSQLiteKeepsEveryRowOfTwoWriters(t *testing.T) {
	t.Parallel()
	needPrograms(t, "sqlite3")
	onEachDataPath(t, func(t *testing.T, flags ...string) {
		f := newFixture(t, nil)
		if !sourceHas(advisoryLocks) {
			f.share.reconnect("nobrl") // SQLite changes the kind of a lock that it holds, which SMB cannot
		}
		f.mount(flags...)
		wantMention(t, f.shell(`first=$MNT second=$MNT`+twoSQLiteWriters), "600\nok\n")
	})
	t.Run("one of them on the source", func(t *testing.T) {
		needRoot(t)
		f := mounted(t, nil)
		if data := f.healthOf(f.mnt).Data[0]; !data.Passthrough && kindOfRun != "" {
			t.Skip("it takes passthrough: ", data.Reason)
		}
		wantMention(t, f.shell(`first=$MNT second=$SOURCE`+twoSQLiteWriters), "600\nok\n")
	})
}

func TestGitClonesCommitsAndCollectsGarbage(t *testing.T) {
	heavy(t)
	t.Parallel()
	needPrograms(t, "git")
	onEachMirror(t, nil, func(_ *testing.T, f *fixture) {
		f.shell(`
			unset "${!GIT_@}"; export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
			commit() { git add -A; git -c user.name=Ann -c user.email=ann@example.com -c maintenance.auto=false commit -qm "$1"; }
			git init -q "$MNT/origin"; cd "$MNT/origin"
			for i in {1..50}; do seq "$i" 999 >"file$i"; done
			ln -s file1 link || test -n "$DOWSEFS_KIND"; chmod +x file2 || test -n "$DOWSEFS_KIND"
			commit first
			git clone -q . ../clone; cd ../clone
			echo more >>file3; git mv file4 moved; commit second
			git gc -q --prune=now
			for top in "$MNT" "$SOURCE"; do
				cd "$top/clone"; git fsck --strict
				test -z "$(git status --porcelain)"; test "$(git rev-list --count HEAD)" = 2
			done`)
	})
}

func TestRsyncCopiesEveryAttributeInAndOut(t *testing.T) {
	heavy(t)
	t.Parallel()
	needRoot(t)
	needFeature(t, posixRules)
	needPrograms(t, "rsync", "setfacl", "setfattr")
	onEachKindOfMount(t, func(t *testing.T, f *fixture, _ bool) {
		plain := f.dir
		if f.share != nil {
			plain = f.source // each kind counts the links of a folder in its own way
		}
		f.shell(`cd ` + plain + `
			mkdir -p tree/folder; cd tree
			seq 99999 >file; ln file folder/twin; ln -s file link; mkfifo pipe; mknod device c 1 3; truncate -s 3M sparse
			chown 4001:4002 file; chmod 6755 file; chmod 3775 folder
			setfacl -m u:4002:r file; setfacl -dm g:4003:rwx folder; setfattr -n user.note -v hello file
			find . -exec touch -hd '2001-02-03 04:05:06.123456789' {} +
			rsync -aHAXS ./ "$MNT/copy/"; rsync -aHAX "$MNT/copy/" ../back/`)
		for _, copied := range []string{f.in("copy"), f.behind("copy"), plain + "/back"} {
			wantSameLines(t, copied, describeTree(t, copied), describeTree(t, plain+"/tree"))
		}
	})
}

func TestFioReadsBackWhatItWrote(t *testing.T) {
	heavy(t)
	t.Parallel()
	needPrograms(t, "fio")
	onEachMirror(t, nil, func(_ *testing.T, f *fixture) {
		f.shell(`fio --directory="$MNT" --size=4m --rw=randwrite --bsrange=4k-128k --verify=crc32c --verify_fatal=1 \
			--name=plain --ioengine=psync --name=mapped --ioengine=mmap --name=direct --ioengine=psync --direct=1`)
	})
}

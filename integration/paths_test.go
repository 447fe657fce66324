package integration

import (
	"os"
	"testing"
)

func TestPathsMayBeDeeperThanPathMax(t *testing.T) {
	heavy(t)
	t.Parallel()
	onEachMirror(t, nil, func(t *testing.T, f *fixture) {
		wantMention(t, f.shell(`
			name=$(printf '%0250d' 0); cd "$MNT"
			for i in {1..40}; do mkdir "$name"; cd "$name"; done
			echo walrus >draft; mv draft deep; chmod 600 deep; cat deep
			find "$SOURCE" -type f -printf '%f %m %d\n'`), "walrus\ndeep 600 41\n")
		f.expect("walrus", "deep")
	})
}

func TestAFolderSwappedForASymlinkLeadsNowhereElse(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"folder/file": ""}, func(t *testing.T, f *fixture) {
		files{"outside/file": "kept"}.write(t, f.dir)
		before := f.fingerprint(f.dir + "/outside")
		f.shell(`
			outside=$PWD/outside; cd "$MNT/folder"; stat file
			mv "$SOURCE/folder" "$SOURCE/moved"; ln -s "$outside" "$SOURCE/folder"
			set +e; chmod 600 file; echo changed >file; touch new; mkdir sub; rm file; true`)
		wantList(t, []string{f.fingerprint(f.dir + "/outside")}, before)
	})
}

func TestAHardLinkOutlivesItsTwinsRemovalBehindTheMount(t *testing.T) {
	t.Parallel()
	onEachMirror(t, files{"first": "text"}, func(t *testing.T, f *fixture) {
		check(t, os.Link(f.in("first"), f.in("second")))
		check(t, os.Remove(f.behind("second")))
		check(t, os.Chmod(f.in("first"), 0o600))
		wantContent(t, f.in("first"), "text")
		files{"first": "new"}.write(t, f.mnt)
		wantContent(t, f.behind("first"), "new")
	})
}

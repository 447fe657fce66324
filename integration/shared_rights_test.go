package integration

import (
	"syscall"
	"testing"
)

func TestWhatAUserMakesHasTheirOwnerGroupAndUmaskOrTheDefaultACL(t *testing.T) {
	t.Parallel()
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		f := sharedMount(t, files{"public/": "", "team/": "", "inherits/": ""},
			`chmod 1777 public inherits; chgrp 62000 team; chmod 2770 team; setfacl -dm u:61002:rw,o::- inherits`, flags...)
		b, c := account{f, userB}, account{f, userC}
		c.shell(`umask 027; for d in mnt/*; do echo okapi >$d/file; mkdir $d/folder; mkfifo $d/pipe; ln -s file $d/link; done`)
		account{f, &syscall.Credential{}}.sees(`cd source; stat -c '%n %u:%g %a' */*`,
			"public/file 61003:61003 640", "public/folder 61003:61003 750", "public/pipe 61003:61003 640", "public/link 61003:61003 777",
			"team/file 61003:62000 640", "team/folder 61003:62000 2750", "team/pipe 61003:62000 640", "team/link 61003:62000 777",
			"inherits/file 61003:61003 660", "inherits/folder 61003:61003 770", "inherits/pipe 61003:61003 660", "inherits/link 61003:61003 777")
		c.sees(`cat mnt/team/.search/okapi/*`, "okapi")
		b.sees(`echo edited >>mnt/.search/okapi/file; cat source/inherits/file`, "okapi", "edited")
		b.isRefused(`touch mnt/team/new`, syscall.EACCES)
		b.isRefused(`rm -f mnt/public/file`, syscall.EPERM)
		b.isRefused(`chmod 666 mnt/.search/okapi/file`, syscall.EPERM)
	})
}

func TestNoUserCanRemoveAHitOrAddToAResult(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"top/file": "okapi", "top/other": "okapi"}, `chown -R 61001:62000 .; chmod 750 top; setfacl -m u:61002:rx top`)
	before := f.fingerprint(f.source)
	for _, ids := range []*syscall.Credential{{}, userA, userB, userC} {
		for _, folder := range []string{"okapi", "okapi view=links", "okapi view=tree/top", "name=top/top"} {
			for _, change := range []string{"rm -f file", "mv -f file other", "touch new", "mkdir new", "ln -s file new"} {
				account{f, ids}.isRefused(`cd 'mnt/.search/`+folder+`'; `+change, syscall.EROFS)
			}
		}
	}
	wantList(t, []string{f.fingerprint(f.source)}, before)
}

func TestACopyOfAFolderHitIsNoMoreOpenThanTheFolder(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"top/file": "okapi", "../out/": ""}, `chmod 777 ../out; chown -R 61001:62000 .; chmod 750 top`)
	account{f, userC}.sees(`cd out; cp -r ../mnt/.search/name=top/top plain; cp -a ../mnt/.search/name=top/top exact; stat -c '%n %a' *`,
		"plain 750", "exact 750")
}

func TestOnlyTheOwnerAndRootControlAMount(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"a": "fox"}, "")
	b := account{f, userB}
	wantRefusal(t, b.run("wait", "--rescan", f.mnt), "only the user who mounted it")
	wantRefusal(t, b.run("unmount", f.mnt), "only the user who mounted it")
	b.sees(`ls mnt/.search/fox`, "a")
}

func TestAPrivateMountRefusesOtherUsers(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := mounted(t, files{"a": "fox"})
	f.expect("fox", "a")
	b := account{f, userB}
	for _, script := range []string{
		"ls mnt", "cat mnt/a", "ls mnt/.search/fox", "cat mnt/.search/@status.txt",
		`"$DOWSEFS" search mnt fox`, `"$DOWSEFS" status mnt`, `"$DOWSEFS" wait mnt`,
	} {
		b.isRefused(script, syscall.EACCES)
	}
	wantRefusal(t, b.run("unmount", f.mnt), "only the user who mounted it")
	f.expect("fox", "a")
}

package integration

import (
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestRemoveDeletesAllOfAnIndexAndNothingOfTheSource(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a.pdf": pdfOf("fox", 1, 1), "b.zip": zipOf(t, "c.txt", "fox"), "d/p.png": pictureOf(t, 40, 30)},
		"--mode", "deep", "--searches-folder", "Searches")
	f.shell(`cd $MNT; mkdir .search/@saved/fox Searches/fox; cat '.search/fox view=parts/c.txt'`)
	index, before := f.status().Index, f.fingerprint(f.source)
	wantRefusal(t, f.run("remove", "--yes", f.source), "unmount it first")
	wantRefusal(t, f.run("remove", "--yes", f.mnt), "is mounted")
	f.unmount()
	wantRefusal(t, f.run("remove", "--yes", f.behind("d")), "lies in the source")
	wantRefusal(t, f.run("remove", f.source), "saved searches? [y/N]", "nothing was deleted")
	wantList(t, f.search(f.source, "fox"), "a.pdf", "b.zip")

	f.shell(`echo y | $DOWSEFS remove source`)
	wantAbsent(t, index)
	wantText(t, f.fingerprint(f.source), before)
	wantRefusal(t, f.run("remove", "--yes", f.source), "has no index")
}

func TestRemoveLeavesWhatItDidNotMake(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "fox"})
	f.ok("index", "--index", "shelf", f.source)
	f.shell(`cd shelf; mkdir -p mine saved/0; for name in notes.txt mine/log text/thesis.txt saved/0/list moved; do echo mine > $name; done
		ln -s ../source thumbnails; ln -s ../source/a log.old`)
	check(t, os.Rename(f.source, f.source+".unplugged"))

	result := f.run("remove", "--yes", "--index", "shelf", f.source)
	wantMention(t, result.stderr, "stays, since it holds 7 things")
	wantList(t, strings.Fields(f.shell(`cd shelf; find . ! -type d | sort`)),
		"./log.old", "./mine/log", "./moved", "./notes.txt", "./saved/0/list", "./text/thesis.txt", "./thumbnails")
	wantContent(t, f.source+".unplugged/a", "fox")

	wantRefusal(t, f.run("remove", "--yes", "--index", "shelf", f.source), "there is no index")
}

func TestRemoveTakesTheTextOffTheClusterOrElseDeletesNothing(t *testing.T) {
	t.Parallel()
	f, g, engine := onCluster(t, files{"a": "fox"})
	gone := newGateway(t, httptest.NewServer)
	f.ok("index", "--engine", gone.URL, f.source)
	gone.Close()
	wantRefusal(t, f.run("remove", "--yes", f.source), "is not removed", gone.URL)

	f.ok("index", engine, f.source)
	if len(g.own()) != 1 {
		t.Fatalf("the cluster has %q", g.own())
	}
	f.ok("remove", "--yes", f.source)
	wantList(t, g.own())
}

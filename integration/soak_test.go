package integration

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// soakRound is what one user does over and over, on a set of files that stays the same in size. It
// gets the user's name, the number of the round, and that of the files to replace.
const soakRound = `me=%s word=w%[1]sx%dx n=%d; cd mnt/$me
	{ echo $word; shuf -n 2000 -i 1-200000; } > note$n.txt
	test "$(ls .search/$word)" = note$n.txt
	sed -i "1a saved$word" .search/$word/note$n.txt
	test "$($DOWSEFS search --lines saved$word)" = note$n.txt:2:saved$word

	rm -f box$n.zip; zip -q box$n.zip note$n.txt
	parts=(.search/"$word view=parts"/*); test ${#parts[@]} = 2; cmp "${parts[@]}"
	grep -q "letter$n" "../.search/subject=letter$n view=parts/letter$n.eml"

	rm -rf folder$n; mkdir new; cp note$n.txt new/copy; mv new folder$n
	$DOWSEFS tag --add tag$n folder$n/copy
	test "$($DOWSEFS search --count "$word is=duplicate")" = 2
	ls -l ../.search/"$RANDOM OR {$n letter} match=loose" >/dev/null
	grep -q note$n ../.search/@results/$word.html
	echo $word >> log; [ $n != 0 ] || : > log
`

// resources are what a mount takes, by the name of each measure.
type resources map[string]int64

// soakSlack is how much each measure may grow without a leak, beyond a quarter.
var soakSlack = resources{"memory": 32 << 10, "descriptors": 32, "threads": 16, "index": 32 << 10}

var residentAndThreads = regexp.MustCompile(`(?s)RssAnon:\s*(\d+).*Threads:\s*(\d+)`)

// resources adds up both processes. Sizes are in KiB.
func (f *fixture) resources(s status) resources {
	number := func(text string) int64 {
		n, err := strconv.ParseInt(text, 10, 64)
		check(f.t, err)
		return n
	}
	// The stores' files come and go, of which du complains.
	all := resources{"index": number(strings.Fields(f.shell("du -sk " + s.Index + " || true"))[0])}
	for _, pid := range []int{s.MountPID, s.IndexerPID} {
		found := residentAndThreads.FindStringSubmatch(textAt(f.t, fmt.Sprintf("/proc/%d/status", pid)))
		all["memory"] += number(found[1])
		all["threads"] += number(found[2])
		all["descriptors"] += int64(len(names(f.t, fmt.Sprintf("/proc/%d/fd", pid))))
	}
	return all
}

func peaks(samples []resources) resources {
	highest := resources{}
	for _, sample := range samples {
		for measure, value := range sample {
			highest[measure] = max(highest[measure], value)
		}
	}
	return highest
}

// DOWSEFS_SOAK gives the length. A short run shows only that the work succeeds, as nothing has had time
// to level off.
func TestASoakOfMixedWorkLevelsOff(t *testing.T) {
	t.Parallel()
	needPrograms(t, "zip")
	const slots, samples, longEnough = 100, 60, 30 * time.Minute
	length, err := time.ParseDuration(cmp.Or(os.Getenv("DOWSEFS_SOAK"), "3s"))
	check(t, err)
	var letters []string
	for n := range slots {
		letters = append(letters, note(fmt.Sprint("letter", n), strings.Repeat(fmt.Sprint(n, " letters "), 2000)))
	}
	f := sharedMount(t, files{"mail.mbox": mailboxOf(letters...)},
		`for user in 1 2 3; do install -d -m 750 -o 6100$user -g 6100$user user$user; done`)
	f.watchdog.Reset(length + 4*time.Minute)
	began, end := f.status(), time.Now().Add(length)

	var users sync.WaitGroup
	defer users.Wait()
	for i, ids := range []*syscall.Credential{userA, userB, userC} {
		users.Go(func() {
			round := 0
			for ; time.Now().Before(end) && !t.Failed(); round++ {
				account{f, ids}.shell(fmt.Sprintf(soakRound, fmt.Sprint("user", i+1), round, round%slots))
				time.Sleep(time.Second)
			}
			t.Logf("user %d has done %d rounds", i+1, round)
		})
	}
	var seen []resources
	for len(seen) < samples && length >= longEnough && !t.Failed() {
		time.Sleep(length / samples)
		seen = append(seen, f.resources(began))
		t.Log(len(seen), seen[len(seen)-1])
	}
	users.Wait()
	if f.status().IndexerPID != began.IndexerPID {
		t.Error("the indexer has ended meanwhile")
	}
	f.wantTrueIndex()
	middle, last := peaks(seen[len(seen)/3:2*len(seen)/3]), peaks(seen[2*len(seen)/3:])
	for measure, peak := range last {
		if peak > middle[measure]*5/4+soakSlack[measure] {
			t.Errorf("%s: the peak has grown from %d to %d", measure, middle[measure], peak)
		}
	}
}

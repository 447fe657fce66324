package folders

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/query"
	"dowsefs/walker"
)

const longestName = 255

// nameHits gives each hit a name that is unique among them, ignoring case: its own
// if possible, else with its folder, else with a digest of its path too. A name
// thus follows from paths alone, never from their order.
func nameHits(hits []query.Hit, mayTake func(name string, hit query.Hit) bool) []string {
	names := make([]string, len(hits))
	taken := map[string]bool{incompleteFile: true}
	waiting := make([]int, len(hits))
	for i := range waiting {
		waiting[i] = i
	}
	for round := 0; len(waiting) > 0; round++ {
		wanted := make(map[string]int, len(waiting))
		keys := make([]string, len(waiting))
		for k, i := range waiting {
			names[i] = nameInRound(hits[i], round)
			keys[k] = caseKey(names[i])
			wanted[keys[k]]++
		}
		var next []int
		for k, i := range waiting {
			if wanted[keys[k]] > 1 || taken[keys[k]] || !mayTake(names[i], hits[i]) {
				next = append(next, i)
			} else {
				taken[keys[k]] = true
			}
		}
		waiting = next
	}
	return names
}

// nameInRound goes past round 2 only if a file is named like another's digest.
func nameInRound(hit query.Hit, round int) string {
	folder, name := walker.Split(hit.FullPath())
	switch {
	case round == 0 || round == 1 && folder == "":
		return name
	case round == 1:
		return qualified(hit, 0)
	}
	return qualified(hit, digestOf(hit, round))
}

// digestOf tells apart the messages of one mailbox too, which may have one subject.
func digestOf(hit query.Hit, round int) uint64 {
	if hit.Part != nil {
		return mirror.MadeUpNumber(uint64(round), hit.Path+"/"+hit.Part.Locator)
	}
	return mirror.MadeUpNumber(uint64(round), hit.Path)
}

// qualified puts a hit's folder before its extension, as in "README (docs, api).md",
// and digest too unless it is 0. A name that has to be cut always gets one.
func qualified(hit query.Hit, digest uint64) string {
	const longestExtension = 20
	folder, stem := walker.Split(hit.FullPath())
	extension := ""
	if dot := strings.LastIndexByte(stem, '.'); dot > 0 && hit.Kind != query.Folder && len(stem)-dot <= longestExtension {
		stem, extension = stem[:dot], stem[dot:]
	}
	folder = strings.ReplaceAll(folder, "/", ", ")
	if name := stem + " (" + folder + ")" + extension; digest == 0 && len(name) <= longestName {
		return name
	}
	if digest == 0 {
		digest = digestOf(hit, 0)
	}
	end := fmt.Sprintf("~%08x)%s", uint32(digest), extension)
	room := longestName - len(" ( ") - len(end)
	for len(stem) > max(room/2, room-len(folder)) {
		_, size := utf8.DecodeLastRuneInString(stem)
		stem = stem[:len(stem)-size]
	}
	// The folders nearest to the file say the most.
	for len(folder) > room-len(stem) {
		_, size := utf8.DecodeRuneInString(folder)
		folder = folder[size:]
	}
	if folder != "" {
		folder += " "
	}
	return stem + " (" + folder + end
}

// caseKey is equal for names that Windows or macOS would take for one.
func caseKey(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return cases.Fold().String(norm.NFC.String(name))
	}
	return strings.ToLower(name)
}

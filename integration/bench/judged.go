package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// judged is a collection in the layout of BEIR: texts, queries, and how relevant some texts are to each query.
type judged struct {
	texts, queries map[string]string
	gains          map[string]map[string]float64
}

func readJudged(dir string) judged {
	j := judged{readRecords(dir + "/corpus.jsonl"), readRecords(dir + "/queries.jsonl"), map[string]map[string]float64{}}
	for line := range strings.Lines(string(must(os.ReadFile(dir + "/qrels/test.tsv")))) {
		cells := strings.Fields(line)
		if gain, _ := strconv.ParseFloat(cells[2], 64); gain > 0 {
			if j.gains[cells[0]] == nil {
				j.gains[cells[0]] = map[string]float64{}
			}
			j.gains[cells[0]][cells[1]] = gain
		}
	}
	return j
}

func readRecords(path string) map[string]string {
	texts := map[string]string{}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		var record struct {
			ID          string `json:"_id"`
			Title, Text string
		}
		check(json.Unmarshal([]byte(line), &record))
		texts[record.ID] = record.Title + "\n" + record.Text
	}
	return texts
}

// meanGain is nDCG@10, for a search that takes the distinct words of a query and returns the best ten ids.
func (j judged) meanGain(search func(words []string) []string) (mean float64) {
	const mostWords = 60
	for id, gains := range j.gains {
		words := slices.Compact(slices.Sorted(slices.Values(wordsInText.FindAllString(strings.ToLower(j.queries[id]), mostWords))))
		ideal := slices.Sorted(maps.Values(gains))
		slices.Reverse(ideal)
		var got []float64
		for _, hit := range search(words) {
			got = append(got, gains[hit])
		}
		mean += discounted(got) / discounted(ideal) / float64(len(j.gains))
	}
	return mean
}

func discounted(gains []float64) (sum float64) {
	for i, gain := range gains[:min(len(gains), 10)] {
		sum += gain / math.Log2(float64(i+2))
	}
	return sum
}

// ranking gives both sides the same plain texts and the same words, joined by OR.
func ranking(b *bench) {
	if b.judged == "" || !installed("sqlite3") {
		return
	}
	for dir := range strings.SplitSeq(b.judged, ",") {
		b.rankCollection(filepath.Base(dir), readJudged(dir))
	}
}

func (b *bench) rankCollection(name string, j judged) {
	source := b.kept("judged-"+name, func(dir string) {
		for id, text := range j.texts {
			writeFile(filepath.Join(dir, id), []byte(text))
		}
	})
	db := b.kept("judged-"+name+".db", func(db string) {
		b.command("sqlite3", db, `CREATE VIRTUAL TABLE t USING fts5(name UNINDEXED, body, tokenize=porter);
			INSERT INTO t SELECT name, CAST(data AS TEXT) FROM fsdir('`+strings.ReplaceAll(source, "'", "''")+`') WHERE data IS NOT NULL;`)
	})
	namesIn := func(out output) (names []string) {
		for _, path := range out.split('\n') {
			names = append(names, filepath.Base(path))
		}
		return names
	}
	theirs := j.meanGain(func(words []string) []string {
		return namesIn(b.command("sqlite3", db, `SELECT name FROM t WHERE t MATCH '"`+strings.Join(words, `" OR "`)+`"' ORDER BY rank LIMIT 10`))
	})
	check(os.Chmod(b.work, 0o755))
	m := b.mount("judged-"+name, source, "--allow-other")
	report := func(how, match string, goal target, as ...string) {
		ours := j.meanGain(func(words []string) []string {
			return namesIn(b.lookup(append(as, b.dowsefs, "search", m.dir, strings.Join(words, " OR ")+" limit=10 match="+match)...))
		})
		work := fmt.Sprintf("nDCG@10 on %s, %d queries, %s", name, len(j.gains), how)
		b.report(result{work, figure, ours, theirs, "FTS5 with Porter", goal})
	}
	report("exact", "exact", target{})
	report("loose", "loose", noLess)
	report("loose, as another user", "loose", noLess, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
}

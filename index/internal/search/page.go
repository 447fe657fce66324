package search

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"strconv"
	"strings"

	"github.com/kovidgoyal/imaging"

	"dowsefs/index/internal/extract"
	"dowsefs/query"
	"dowsefs/walker"
)

func onPage(order []ranked, page query.Page) []ranked {
	order = order[min(max(page.Offset, 0), len(order)):]
	return order[:min(page.Size, len(order))]
}

// census counts matches by what a page can narrow them by.
type census map[traits]int

type traits struct {
	folder  string
	year    int
	classes [2]string
}

func (c *census) add(m *Candidate) {
	if *c == nil {
		*c = census{}
	}
	folder, _ := walker.Split(m.Path)
	(*c)[traits{folder, m.Modified.Year(), classesOf(m)}]++
}

// overviewOf counts the matches, of which limit= may leave fewer as hits. A narrower search has the
// same limit.
func (e *Evaluator) overviewOf(matches []Candidate) query.Overview {
	all := e.passedOver
	for i := range matches {
		all.add(&matches[i])
	}
	o := query.Overview{Types: map[string]int{}, Years: map[string]int{}, Folders: map[string]int{}}
	top := all.commonFolder()
	for t, count := range all {
		o.Hits += count
		o.Years[strconv.Itoa(t.year)] += count
		for _, class := range t.classes {
			o.Types[class] += count
		}
		below, _ := walker.Below(top, t.folder)
		if name, _, _ := strings.Cut(below, "/"); name != "" {
			o.Folders[walker.Join(top, name)] += count
		}
	}
	o.Hits = withinLimit(e.Query, o.Hits)
	delete(o.Types, "")
	for _, counts := range []map[string]int{o.Types, o.Years, o.Folders} {
		for value, count := range counts {
			counts[value] = min(count, o.Hits)
		}
	}
	return o
}

func classesOf(c *Candidate) [2]string {
	switch c.Kind {
	case query.File:
		return extract.Classes(c.FullPath(), c.mime)
	case query.Folder:
		return [2]string{"folder"}
	case query.Link:
		return [2]string{"link"}
	}
	return [2]string{}
}

// commonFolder returns the deepest one that holds all matches.
func (c census) commonFolder() (top string) {
	isFirst := true
	for t := range c {
		if isFirst {
			top, isFirst = t.folder, false
		}
		for !isAtOrAbove(top, t.folder) {
			top, _ = walker.Split(top)
		}
	}
	return top
}

func isAtOrAbove(folder, path string) bool {
	_, isInside := walker.Below(folder, path)
	return isInside
}

// previewOf returns nil for a thumbnail that does not decode. A parser has drawn that, and so its
// size is not trusted.
func previewOf(thumbnail []byte) []byte {
	const side, largestThumbnail, quality = 112, 256, 70
	size, err := png.DecodeConfig(bytes.NewReader(thumbnail))
	if err != nil || max(size.Width, size.Height) > largestThumbnail {
		return nil
	}
	picture, err := png.Decode(bytes.NewReader(thumbnail))
	if err != nil {
		return nil
	}
	small := imaging.Fill(picture, side, side, imaging.Center, imaging.Box)
	onWhite := imaging.Overlay(imaging.New(side, side, color.White), small, image.Point{}, 1)
	var preview bytes.Buffer
	if jpeg.Encode(&preview, onWhite, &jpeg.Options{Quality: quality}) != nil {
		return nil
	}
	return preview.Bytes()
}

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

// overviewOf counts the matches, of which limit= has left some number as hits. A narrower search
// has the same limit.
func overviewOf(matches []Candidate, hits int) query.Overview {
	o := query.Overview{Hits: hits, Types: map[string]int{}, Years: map[string]int{}, Folders: map[string]int{}}
	top, years := commonFolder(matches), map[int]int{}
	for i := range matches {
		m := &matches[i]
		years[m.Modified.Year()]++
		for _, class := range classesOf(m) {
			o.Types[class]++
		}
		below, _ := walker.Below(top, m.Path)
		if _, rest, isInFolder := strings.Cut(below, "/"); isInFolder {
			o.Folders[m.Path[:len(m.Path)-len("/")-len(rest)]]++
		}
	}
	delete(o.Types, "")
	for year, count := range years {
		o.Years[strconv.Itoa(year)] = count
	}
	for _, counts := range []map[string]int{o.Types, o.Years, o.Folders} {
		for value, count := range counts {
			counts[value] = min(count, hits)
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
func commonFolder(matches []Candidate) (top string) {
	for i := range matches {
		folder, _ := walker.Split(matches[i].Path)
		if i == 0 {
			top = folder
		}
		for !isAtOrAbove(top, folder) {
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

package fulltext

import "math"

const countsPage = 4096

// Counts tells how often a term occurs in each document, up to 255. Document
// numbers are never reused and so grow sparse; only pages in use take memory.
type Counts []*[countsPage]uint8

// Of returns the count of a document.
func (c Counts) Of(doc uint32) uint8 {
	if page := int(doc / countsPage); page < len(c) && c[page] != nil {
		return c[page][doc%countsPage]
	}
	return 0
}

// Add raises the count of a document.
func (c *Counts) Add(doc uint32, n uint64) {
	page := int(doc / countsPage)
	for len(*c) <= page {
		*c = append(*c, nil)
	}
	if (*c)[page] == nil {
		(*c)[page] = new([countsPage]uint8)
	}
	count := &(*c)[page][doc%countsPage]
	*count = uint8(min(uint64(*count)+n, math.MaxUint8))
}

// Gather adds to the count of a content those of its earlier sections.
func (c *Counts) Gather(doc uint32, sections []uint32) {
	for _, section := range sections {
		if n := c.Of(section); n > 0 {
			c.Add(doc, uint64(n))
		}
	}
}

// List returns the documents with a count, in order.
func (c Counts) List() (docs []uint32) {
	for p, page := range c {
		for i := 0; page != nil && i < countsPage; i++ {
			if page[i] > 0 {
				docs = append(docs, uint32(p*countsPage+i))
			}
		}
	}
	return docs
}

// Lower brings each count down to that in other.
func (c Counts) Lower(other Counts) {
	for p, page := range c {
		if page == nil || p >= len(other) || other[p] == nil {
			c[p] = nil
			continue
		}
		for i, n := range other[p] {
			page[i] = min(page[i], n)
		}
	}
}

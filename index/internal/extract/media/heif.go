package media

import (
	"bytes"
	"io"

	"dowsefs/index/internal/extract/document"
)

// heif reads HEIC and AVIF files, whose EXIF and XMP are items: one box names them,
// and another tells where their pieces lie.
func (t *tags) heif(file *io.SectionReader) {
	kinds := map[int64]string{}
	var locations []byte
	inline := section(nil)
	t.eachBox(file, func(name string, meta *io.SectionReader) {
		if name != "meta" || meta.Size() < 4 {
			return
		}
		t.eachBox(io.NewSectionReader(meta, 4, meta.Size()-4), func(name string, body *io.SectionReader) {
			switch name {
			case "iinf":
				t.itemKinds(t.at(body, 0, body.Size()), kinds)
			case "iloc":
				locations = t.at(body, 0, body.Size())
			case "idat":
				inline = body
			}
		})
	})
	t.items(&fields{locations}, kinds, [2]*io.SectionReader{file, inline})
}

// fields are big-endian numbers of any size. Past their end they are zero.
type fields struct{ rest []byte }

func (f *fields) next(size int64) int64 {
	field := f.rest[:min(int(size), len(f.rest))]
	f.rest = f.rest[len(field):]
	return bigEndian(field)
}

func (t *tags) itemKinds(info []byte, kinds map[int64]string) {
	f := &fields{info}
	f.next(2 + 2*min(f.next(4)>>24, 1)) // the count, whose size the version tells
	t.eachBox(section(f.rest), func(_ string, body *io.SectionReader) {
		entry := &fields{t.at(body, 0, body.Size())}
		id := entry.next(2 + 2*min(entry.next(4)>>24/3, 1))
		switch entry.next(2); {
		case bytes.HasPrefix(entry.rest, []byte("Exif")):
			kinds[id] = "exif"
		case bytes.HasPrefix(entry.rest, []byte("mime")) && bytes.Contains(entry.rest, []byte("application/rdf+xml")):
			kinds[id] = "xmp"
		}
	})
}

// items follows ISO 14496-12's item location box into the file or its inline data.
func (t *tags) items(f *fields, kinds map[int64]string, sources [2]*io.SectionReader) {
	version, sizes := f.next(4)>>24, f.next(2)
	idSize, methodSize, indexSize := 2+2*min(version/2, 1), 2*min(version, 1), sizes&15*min(version, 1)
	for count := f.next(idSize); count > 0 && len(f.rest) > 0; count-- {
		id, method := f.next(idSize), f.next(methodSize)&15
		f.next(2) // the file, which is this one
		base := f.next(sizes >> 4 & 15)
		var data []byte
		for extents := f.next(2); extents > 0 && len(f.rest) > 0 && sizes>>8 != 0; extents-- {
			f.next(indexSize)
			offset, size := f.next(sizes>>12), f.next(sizes>>8&15)
			if len(data) > maxTag || base+offset < 0 {
				t.Report(document.Damaged)
			} else if kinds[id] != "" && method < 2 {
				data = append(data, t.at(sources[method], base+offset, size)...)
			}
		}
		switch {
		case len(data) < 4:
		case kinds[id] == "exif":
			t.tiff(section(after(data[4:], int(bigEndian(data[:4])))))
		default:
			t.xmp(data)
		}
	}
}

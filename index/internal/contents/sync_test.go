package contents

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"slices"
	"testing"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/freedesktop"
	"dowsefs/index/internal/tree"
)

// stop closes the store. Unless it does so cleanly, it leaves a log, as a power cut does.
func (b *bench) stop(isClean bool) {
	b.close()
	if !isClean {
		b.must(os.WriteFile(b.folder.Path(folder.CatalogDir+"/00099.mem"), nil, 0o600))
	}
}

func (b *bench) record(doc uint32) catalog.Content {
	content, err := b.Record(doc)
	b.must(err)
	return content
}

func (b *bench) admitPicture(hash byte) catalog.Content {
	var picture bytes.Buffer
	b.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9))))
	content := catalog.Content{Hash: [32]byte{hash}, Note: tree.Note{HasThumbnail: true}}
	b.must(freedesktop.WriteFile(b.folder.Path(ThumbnailFile(content)), picture.Bytes()))
	content, err := b.Admit(content)
	b.must(err)
	return content
}

func TestOnlyALossThatAPowerCutExplainsIsNoDamage(t *testing.T) {
	for name, c := range map[string]struct{ isAcknowledged, isClean, isDamage bool }{
		"an open row, and a cut":         {false, false, false},
		"an open row, and a clean stop":  {false, true, true},
		"a closed row, and a cut":        {true, false, true},
		"a closed row, and a clean stop": {true, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			kept, lost := b.admit("kept"), b.record(b.admit("lost"))
			if c.isAcknowledged {
				b.feedAll()
			}
			b.stop(c.isClean)
			b.must(os.Truncate(b.folder.Path(folder.TextDir+"/00000001.pack"), lost.Text.Offset))
			b.must(b.Discard(b.open()))
			if notice := b.folder.Notice(); (notice != "") != c.isDamage || b.Has(lost.Doc) {
				t.Errorf("the notice is %q, and the record is kept: %t", notice, b.Has(lost.Doc))
			}
			b.feedAll()
			b.expectIndexed(kept)
		})
	}
}

func TestAPowerCutTakesOnlyTheContentsWhoseFilesAreNotWhole(t *testing.T) {
	b := newBench(t)
	hole, after := b.record(b.admit("in a hole")), b.admit("after the hole")
	whole, empty, missing := b.admitPicture(1), b.admitPicture(2), b.admitPicture(3)
	b.stop(false)
	pack, err := os.OpenFile(b.folder.Path(folder.TextDir+"/00000001.pack"), os.O_WRONLY, 0)
	b.must(err)
	defer pack.Close()
	_, err = pack.WriteAt(make([]byte, hole.Text.Length), hole.Text.Offset)
	b.must(err)
	b.must(os.Truncate(b.folder.Path(ThumbnailFile(empty)), 0))
	b.must(os.Remove(b.folder.Path(ThumbnailFile(missing))))

	damaged := b.open()
	if known := b.known.ToArray(); !slices.Equal(known, []uint32{after, whole.Doc}) {
		t.Errorf("the documents are %v, want %d and %d", known, after, whole.Doc)
	}
	b.feedAll()
	b.expectIndexed(after)
	if notice := b.folder.Notice(); notice != "" || len(damaged) > 0 {
		t.Errorf("%v pass for damaged: %s", damaged, notice)
	}
}

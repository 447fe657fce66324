package folders

import (
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/calls"
)

// textFile is a file that exists only in the mount. Another text, or another user, gets another
// node. So the size of a node never changes, and is true for whoever has it open.
type textFile struct {
	uid  uint32
	text string
}

func (f textFile) attr(_ *searchLayer, v *virtual, who fuse.Caller) (fuse.Attr, error) {
	return madeUpAttr(syscall.S_IFREG|0o644, len(f.text), v.made, who), nil
}

func (f textFile) open(l *searchLayer, v *virtual, who fuse.Caller) (content, error) {
	if f.uid != who.Uid && who.Uid != 0 {
		return nil, syscall.ESTALE // the kernel then looks the caller's own up
	}
	l.drafts.drop(draftKey{v.parentID, v.name, f.uid, calls.ProcessOf(who)})
	return openText{strings.NewReader(f.text)}, nil
}

type openText struct{ *strings.Reader }

func (openText) Close() error { return nil }

func (l *searchLayer) offerText(folder *virtual, name, text string, who fuse.Caller, out *fuse.EntryOut) error {
	return l.offer(folder, name, textFile{who.Uid, text}, who, out)
}

// offerDraft answers a lookup of a file whose text may differ each time that it is written.
func (l *searchLayer) offerDraft(
	folder *virtual, name string, who fuse.Caller, out *fuse.EntryOut, write func() (string, error),
) error {
	key := draftKey{folder.id, name, who.Uid, calls.ProcessOf(who)}
	text, isDrafted := l.drafts.get(key)
	if !isDrafted {
		var err error
		text, err = write()
		if err != nil {
			return err
		}
		l.drafts.put(key, text)
	}
	return l.offerText(folder, name, text, who, out)
}

// drafts keeps a text for a process until it opens the file, or for reuseTime. Browsers ask for the
// size by name first, and then read just that much.
type drafts struct {
	mu    sync.Mutex
	byKey map[draftKey]*string
}

type draftKey struct {
	folder  uint64
	name    string
	uid     uint32
	process calls.Process
}

func (d *drafts) get(key draftKey) (text string, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if draft := d.byKey[key]; draft != nil {
		return *draft, true
	}
	return "", false
}

func (d *drafts) put(key draftKey, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byKey == nil {
		d.byKey = map[draftKey]*string{}
	}
	d.byKey[key] = &text
	time.AfterFunc(reuseTime, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.byKey[key] == &text {
			delete(d.byKey, key)
		}
	})
}

func (d *drafts) drop(key draftKey) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.byKey, key)
}

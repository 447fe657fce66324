package folders

import (
	"context"
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/page"
	"dowsefs/query"
)

// pagesFolder is @results. It lists nothing, and has a page and a table for every query.
type pagesFolder struct{ emptyFolder }

func (pagesFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	asked, isPage := page.ParseName(name)
	if !isPage || strings.HasPrefix(name, "._") { // where macOS looks for a file's attributes
		return syscall.ENOENT
	}
	return l.offerDraft(v, name, who, out, func() (string, error) { return l.writePage(v, who, asked) })
}

func (l *searchLayer) writePage(v *virtual, who fuse.Caller, name page.Name) (string, error) {
	place, err := l.placeOfPages(v)
	if err != nil {
		return "", err
	}
	request := name.Request()
	request.Scope, request.Caller, request.Patience = place.Scope, l.mirror.Searcher(who), patience
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var result query.Result
	var failure error
	done := calls.Start(func() { result, failure = searchIn(ctx, l.index, request) })
	if err := calls.Await(who, func() <-chan struct{} { return done }); err != nil {
		return "", err
	}
	return place.Write(name, result, failure)
}

func (l *searchLayer) offerStartPage(v *virtual, who fuse.Caller, out *fuse.EntryOut) error {
	place, err := l.placeOfPages(v)
	if err != nil {
		return err
	}
	text, err := place.StartPage()
	if err != nil {
		return err
	}
	return l.offerText(v, page.Start, text, who, out)
}

func (l *searchLayer) placeOfPages(v *virtual) (page.Place, error) {
	scope, err := l.mirror.PathOf(v.scope)
	return page.Place{Scope: scope, SearchDir: l.options.SearchDir, IsReserved: isReserved}, err
}

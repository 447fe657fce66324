package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// bulkBytes bounds a bulk request, and what a batch holds in memory.
const bulkBytes = 4 << 20

// bulk gathers changes on one goroutine. Each has an owner, by which a rejection is reported.
type bulk[Owner comparable] struct {
	source *Source
	ctx    context.Context
	items  []item[Owner]
	size   int
	// unseen is set while searches may not show all that was sent.
	unseen   bool
	rejected map[Owner]string
	err      error
}

type item[Owner comparable] struct {
	owner Owner
	lines []byte
}

func (b *bulk[Owner]) put(owner Owner, id string, document []byte) {
	b.add(owner, fmt.Appendf(nil, `{"index":{"_id":%s}}`+"\n%s\n", encode(id), document))
}

func (b *bulk[Owner]) delete(owner Owner, id string) {
	b.add(owner, fmt.Appendf(nil, `{"delete":{"_id":%s}}`+"\n", encode(id)))
}

func (b *bulk[Owner]) add(owner Owner, lines []byte) {
	if b.size+len(lines) > bulkBytes {
		b.flush()
	}
	b.items, b.size = append(b.items, item[Owner]{owner, lines}), b.size+len(lines)
}

func (b *bulk[Owner]) flush() {
	if b.err == nil && len(b.items) > 0 {
		b.unseen, b.err = true, b.send(b.items)
	}
	b.items, b.size = nil, 0
}

// finish returns when all that was not rejected is durable and searchable.
func (b *bulk[Owner]) finish() (rejected map[Owner]string, err error) {
	if b.flush(); b.err == nil && b.unseen {
		b.err = b.source.refresh(b.ctx)
	}
	rejected, err = b.rejected, b.err
	b.rejected, b.err, b.unseen = nil, nil, false
	return rejected, err
}

// send tries again with the items that the cluster was too busy for.
func (b *bulk[Owner]) send(items []item[Owner]) error {
	const shortestPause, longestPause = 100 * time.Millisecond, 13 * time.Second
	for pause := shortestPause; ; pause *= 2 {
		left, err := b.try(items)
		refused, answered := errors.AsType[*refusal](err)
		switch {
		case !answered:
			return err
		case refused.Status == http.StatusRequestEntityTooLarge && len(left) > 1: // a proxy's limit
			if err := b.send(left[:len(left)/2]); err != nil {
				return err
			}
			return b.send(left[len(left)/2:])
		case refused.Status == http.StatusRequestEntityTooLarge:
			b.reject(left[0].owner, refused)
			return nil
		case len(left) < len(items):
			pause = shortestPause
		}
		if items = left; !refused.passes() || pause > longestPause {
			return err
		}
		select {
		case <-time.After(pause):
		case <-b.ctx.Done():
			return context.Cause(b.ctx)
		}
	}
}

// try returns the items that were neither accepted nor rejected, and why.
func (b *bulk[Owner]) try(items []item[Owner]) (left []item[Owner], _ error) {
	var body bytes.Buffer
	for _, item := range items {
		body.Write(item.lines)
	}
	// Without require_alias, a write after the loss of the index or the lease would make an index, unnoticed.
	const parameters = "require_alias=true&" + writeTimeout + "&filter_path=error,items.*.status,items.*.error"
	answer, err := call[struct {
		Items []map[string]*refusal `json:"items"`
	}](b.ctx, b.source.client, http.MethodPost, "/"+b.source.target+"/_bulk?"+parameters, body.Bytes())
	if err != nil {
		return items, err
	}
	if len(answer.Items) != len(items) {
		return items, errors.New("it did not answer for each document that it was sent")
	}
	for i, item := range items {
		result := answer.Items[i]["index"]
		if result == nil {
			result = answer.Items[i]["delete"]
		}
		if result == nil {
			return items, errStranger
		}
		result.login = b.source.client.login
		switch {
		case result.Status/100 == 2, result.Status == http.StatusNotFound && result.Cause.Type == "" && answer.Items[i]["index"] == nil:
		case result.Status == http.StatusBadRequest && result.Cause.Type != "index_closed_exception", result.Status == http.StatusRequestEntityTooLarge:
			b.reject(item.owner, result)
		case result.passes():
			left, err = append(left, item), result
		default: // no fault of this item
			return items, result
		}
	}
	return left, err
}

func (b *bulk[Owner]) reject(owner Owner, reason *refusal) {
	if b.rejected == nil {
		b.rejected = map[Owner]string{}
	}
	b.rejected[owner] = reason.Error()
}

package iwa_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"

	"dowsefs/index/internal/extract/extracttest"
)

// Messages are built as strings, which join with +.

func number(field protowire.Number, value int) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(value)))
}

func child(field protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), value))
}

func refer(field protowire.Number, ids ...int) (fields string) {
	for _, id := range ids {
		fields += child(field, number(1, id))
	}
	return fields
}

func u32(values ...uint32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(data)
}

func double(value float64) string {
	return string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(value)))
}

type object struct {
	kind    int
	message string
}

// graph has the objects of a document by their ids.
type graph map[int]object

func (g graph) with(more graph) graph {
	all := maps.Clone(g)
	maps.Copy(all, more)
	return all
}

func (g graph) unpacked() (data []byte) {
	for _, id := range slices.Sorted(maps.Keys(g)) {
		data = protowire.AppendString(data, number(1, id)+child(2, number(1, g[id].kind)+number(3, len(g[id].message))))
		data = append(data, g[id].message...)
	}
	return data
}

// pack makes blocks so small that objects lie across them.
func pack(data []byte) (component []byte) {
	for chunk := range slices.Chunk(data, 100) {
		block := snappy.Encode(nil, chunk)
		component = append(binary.LittleEndian.AppendUint32(component, uint32(len(block))<<8), block...)
	}
	return component
}

func (g graph) component() []byte { return pack(g.unpacked()) }

type files map[string][]byte

func (f files) zip(t testing.TB) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		member, err := w.Create(name)
		if err == nil {
			_, err = member.Write(f[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func (f files) read(t *testing.T) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, "built", f.zip(t))
}

func (g graph) files() files { return files{"Index/Document.iwa": g.component()} }

func (g graph) read(t *testing.T) extracttest.Result {
	t.Helper()
	return g.files().read(t)
}

func text(words string, tables ...string) object {
	message := child(3, words)
	for _, table := range tables {
		message += table
	}
	return object{2001, message}
}

// from is an entry in a storage's table. Without an object it ends the range before it.
func from(index int, object ...int) string { return child(1, number(1, index)+refer(2, object...)) }

func box(storage int) object { return object{2011, refer(4, storage)} }

func placeholder(storage int) object { return object{7, child(1, refer(2, storage))} }

// row lays out cells, with an empty column after each.
func row(buffer, offsets protowire.Number, cells ...string) string {
	var data, places string
	for _, cell := range cells {
		data, places = data+cell, places+u32(uint32(len(data))|0xffff<<16)
	}
	return child(5, child(buffer, data)+child(offsets, places))
}

func entry(key int, value string) string { return child(3, number(1, key)+value) }

package pst

import (
	"iter"
	"slices"
	"sort"
)

// The lowest bits of a node's id are its type.
const typeMask, folderType, messageType, attachmentType = 0x1f, 0x02, 0x04, 0x05

// The nodes and subnodes with fixed ids.
const (
	storeNode, namesNode, rootFolder = 0x21, 0x61, 0x122
	attachmentTable, recipientTable  = 0x671, 0x692
)

// maxRows is how many recipients, and how many attachments, of a message are read.
const maxRows = 1 << 16

// Node is a folder, a message or an attachment.
type Node struct {
	// Parent is the id of the folder that a message or a folder is in.
	ID, Parent uint32

	s              *Store
	data, subnodes uint64
	// above has the lists of subnodes that lead to this one.
	above []uint64
}

func (s *Store) nodeOf(e entry) Node {
	return Node{ID: uint32(e.key), Parent: e.parent, s: s, data: e.first, subnodes: e.second &^ reservedBit}
}

func (s *Store) node(id uint32) (Node, bool) {
	e, found := s.find(s.nodeTree, uint64(id))
	return s.nodeOf(e), found
}

// Names gives the properties that tell which numbers the store has given to named properties.
func (s *Store) Names() iter.Seq[Property] {
	n, _ := s.node(namesNode)
	return n.Properties()
}

// subnodeOf cuts off the subnodes of one that would lie inside itself.
func (n Node) subnodeOf(row []byte) Node {
	s := n.s
	inner := Node{ID: le.Uint32(row), s: s, data: s.id(row, 1), subnodes: s.id(row, 2) &^ reservedBit}
	inner.above = append(slices.Clip(n.above), n.subnodes)
	if slices.Contains(inner.above, inner.subnodes) {
		s.damaged()
		inner.subnodes = 0
	}
	return inner
}

func (n Node) subnode(id uint32) (Node, bool) {
	for block, maxLevel := n.subnodes, 1; block != 0; maxLevel-- {
		l := n.s.list(block, subnodeList, maxLevel)
		after := sort.Search(l.len(), func(i int) bool { return le.Uint32(l.row(i)) > id })
		if after == 0 {
			break
		}
		row := l.row(after - 1)
		if l.level == 0 {
			return n.subnodeOf(row), le.Uint32(row) == id
		}
		block = n.s.id(row, 1)
	}
	return Node{s: n.s}, false
}

// Recipients gives the properties of each recipient of a message.
func (n Node) Recipients() iter.Seq[[]Property] {
	return func(yield func([]Property) bool) {
		holder, found := n.subnode(recipientTable)
		if !found {
			return
		}
		t := holder.table()
		for _, r := range t.rows {
			if !yield(t.cells(r)) {
				return
			}
		}
	}
}

// Attachments returns those of a message.
func (n Node) Attachments() []Node {
	holder, found := n.subnode(attachmentTable)
	if !found {
		return nil
	}
	rows := holder.table().rows
	if len(rows) == 0 {
		return n.unlistedAttachments(nil, n.subnodes, 1)
	}
	var attachments []Node
	for _, r := range rows {
		attachment, found := n.subnode(r.id)
		if found {
			attachments = append(attachments, attachment)
		} else {
			n.s.damaged()
		}
	}
	return attachments
}

// unlistedAttachments finds by their type those whose table is lost.
func (n Node) unlistedAttachments(found []Node, block uint64, maxLevel int) []Node {
	l := n.s.list(block, subnodeList, maxLevel)
	for i := 0; i < l.len() && len(found) < maxRows; i++ {
		row := l.row(i)
		if l.level > 0 {
			found = n.unlistedAttachments(found, n.s.id(row, 1), 0)
		} else if le.Uint32(row)&typeMask == attachmentType {
			found = append(found, n.subnodeOf(row))
		}
	}
	return found
}

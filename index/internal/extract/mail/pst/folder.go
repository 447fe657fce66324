package pst

import "io"

// Folder returns the node of a folder. The root, which has no name, is none.
func (s *Store) Folder(id uint32) (Node, bool) {
	if id == rootFolder || id&typeMask != folderType {
		return Node{}, false
	}
	return s.node(id)
}

// TopFolder returns the id of the folder that holds those that Outlook shows, or 0.
func (s *Store) TopFolder() uint32 {
	const tagSubtree, entryIDSize = 0x35e0, 24
	n, _ := s.node(storeNode)
	for p := range n.Properties() {
		if p.Tag == tagSubtree {
			var entryID [entryIDSize]byte
			_, _ = io.ReadFull(p.Open(), entryID[:]) // a short one ends in 0
			return le.Uint32(entryID[entryIDSize-4:])
		}
	}
	return 0
}

package catalog

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strings"
)

// Content returns the record of a document. Its Doc is 0 if there is none.
func (c *Catalog) Content(doc uint32) (Content, error) {
	value, err := c.get(keyOfDoc(doc))
	if value == nil {
		return Content{}, err
	}
	return decodeContent(value)
}

// Find returns the record with this hash and method. Its Doc is 0 if there is none.
func (c *Catalog) Find(hash [32]byte, method string) (Content, error) {
	value, err := c.get(keyOfDigest(hash, method))
	if value == nil {
		return Content{}, err
	}
	d := decoder{rest: value}
	return c.Content(uint32(d.number()))
}

// Hashes visits the records whose hash starts with some hex digits, in the order of
// the hashes. It sees every change made before the call.
func (c *Catalog) Hashes(start string, visit func(hash [32]byte, doc uint32)) error {
	prefix, err := hex.AppendDecode([]byte{digestKey}, []byte(start[:len(start)&^1]))
	if err == nil {
		err = c.Await(0)
	}
	if err != nil {
		return err
	}
	return c.each(prefix, func(key, value []byte) error {
		if len(key) < len(keyOfDigest([32]byte{}, "")) {
			return ErrDamaged
		}
		d, hash := decoder{rest: value}, [32]byte(key[1:])
		if len(start)%2 == 0 || strings.HasPrefix(hex.EncodeToString(hash[:]), start) {
			visit(hash, uint32(d.number()))
		}
		return d.err
	})
}

// Contents visits the committed content records.
func (c *Catalog) Contents(visit func(Content) error) error {
	return c.each([]byte{contentKey}, func(_, value []byte) error {
		content, err := decodeContent(value)
		if err != nil {
			return err
		}
		return visit(content)
	})
}

// PutContent stores a record, in one transaction with the outbox rows given.
func (c *Catalog) PutContent(content Content, rows ...Row) {
	c.enqueue(change{writes: withRows(rows, content.writes(content.encode(), encode([]uint64{uint64(content.Doc)}))...)})
}

// MoveText stores a record whose text has another place.
func (c *Catalog) MoveText(content Content) {
	c.enqueue(change{writes: []write{{keyOfDoc(content.Doc), content.encode()}}})
}

// Retire comes before another record gets the hash and the method of this one. [Catalog.Hashes] goes on
// to list both.
func (c *Catalog) Retire(content Content) {
	c.enqueue(change{writes: []write{{keyOfRetired(content), encode([]uint64{uint64(content.Doc)})}}})
}

func keyOfRetired(c Content) []byte {
	return binary.BigEndian.AppendUint32(append(keyOfDigest(c.Hash, c.Note.Method), 0), c.Doc)
}

// DeleteContent removes a record, in one transaction with the outbox rows given.
func (c *Catalog) DeleteContent(content Content, rows ...Row) error {
	writes := content.writes(nil, nil)
	if content.Note.Scans.Pages > 0 && !content.IsSection {
		latest, err := c.Find(content.Hash, content.Note.Method)
		if err != nil {
			return err
		}
		if latest.Doc != content.Doc {
			writes = writes[:1]
		}
		writes = append(writes, write{key: keyOfRetired(content)})
	}
	c.enqueue(change{writes: withRows(rows, writes...)})
	return nil
}

// writes leaves out the hash of a section, which is not that of a file.
func (c Content) writes(record, number []byte) []write {
	if c.IsSection {
		return []write{{keyOfDoc(c.Doc), record}}
	}
	return []write{{keyOfDoc(c.Doc), record}, {keyOfDigest(c.Hash, c.Note.Method), number}}
}

// StaleBelow returns the number below which documents may still have the words of format 1.
func (c *Catalog) StaleBelow() (uint64, error) {
	value, err := c.get([]byte{staleKey})
	if value == nil {
		return math.MaxUint32 + 1, err
	}
	d := decoder{rest: value}
	return d.number(), d.err
}

// SetStaleBelow follows the rows that bring the documents from this number up to date.
func (c *Catalog) SetStaleBelow(doc uint32) {
	c.enqueue(change{writes: []write{{[]byte{staleKey}, encode([]uint64{uint64(doc)})}}})
}

func withRows(rows []Row, writes ...write) []write {
	for _, row := range rows {
		writes = append(writes, write{keyOfRow(row.Sequence), encode([]uint64{uint64(row.Doc)}, row.Rejection)})
	}
	return writes
}

// Outbox returns the rows that are not acknowledged, oldest first.
func (c *Catalog) Outbox() ([]Row, error) {
	var rows []Row
	err := c.each([]byte{outboxKey}, func(key, value []byte) error {
		if len(key) != len(keyOfRow(0)) {
			return ErrDamaged
		}
		d := decoder{rest: value}
		rows = append(rows, Row{Sequence: binary.BigEndian.Uint64(key[1:]), Doc: uint32(d.number()), Rejection: d.text()})
		return d.err
	})
	return rows, err
}

// Post adds a row for a record that stays as it is.
func (c *Catalog) Post(row Row) { c.enqueue(change{writes: withRows([]Row{row})}) }

// Acknowledge removes a row, once the text index has its document durably.
func (c *Catalog) Acknowledge(row Row) {
	c.enqueue(change{writes: []write{{key: keyOfRow(row.Sequence)}}})
}

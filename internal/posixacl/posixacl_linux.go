// Package posixacl reads and changes POSIX ACLs in the form of their extended attributes.
package posixacl

import (
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// The attributes: that of an entry's own rights, and that which a folder hands down.
const (
	Access  = "system.posix_acl_access"
	Default = "system.posix_acl_default"
)

// Entry is a line of an ACL.
type Entry struct {
	Tag, Bits uint16
	// ID is that of a named user or group.
	ID uint32
}

// The tags of entries, as the kernel numbers them.
const (
	Owner = 1 << iota
	User
	OwningGroup
	Group
	Mask
	Other
)

// ACL is empty for an entry that has none.
type ACL []Entry

// OfMode returns the ACL that equals a mode.
func OfMode(mode uint32) ACL {
	bits := uint16(mode)
	return ACL{{Tag: Owner, Bits: bits >> 6 & 7}, {Tag: OwningGroup, Bits: bits >> 3 & 7}, {Tag: Other, Bits: bits & 7}}
}

// Read returns an attribute of a path. It does not follow a symlink at the end.
func Read(path, attribute string) (ACL, error) {
	for size := 512; ; size *= 8 {
		value := make([]byte, size)
		n, err := unix.Lgetxattr(path, attribute, value)
		switch {
		case errors.Is(err, unix.ERANGE):
			continue
		case errors.Is(err, unix.ENODATA) || errors.Is(err, unix.EOPNOTSUPP):
			return nil, nil
		}
		return Parse(value[:max(n, 0)]), err
	}
}

// Parse reads the value of an attribute.
func Parse(value []byte) (acl ACL) {
	const header, entrySize = 4, 8
	order := binary.LittleEndian
	for e := value[min(header, len(value)):]; len(e) >= entrySize; e = e[entrySize:] {
		acl = append(acl, Entry{order.Uint16(e), order.Uint16(e[2:]), order.Uint32(e[4:])})
	}
	return acl
}

// Value is the reverse of [Parse].
func (a ACL) Value() []byte {
	const version = 2
	order := binary.LittleEndian
	value := order.AppendUint32(nil, version)
	for _, e := range a {
		value = order.AppendUint32(order.AppendUint16(order.AppendUint16(value, e.Tag), e.Bits), e.ID)
	}
	return value
}

// shifts returns, for the tags of the entries that a mode shows, where in it their bits are.
func (a ACL) shifts() map[uint16]int {
	if slices.ContainsFunc(a, func(e Entry) bool { return e.Tag == Mask }) {
		return map[uint16]int{Owner: 6, Mask: 3, Other: 0}
	}
	return map[uint16]int{Owner: 6, OwningGroup: 3, Other: 0}
}

// Mode returns the bits that a file with this ACL has.
func (a ACL) Mode() (mode uint32) {
	shifts := a.shifts()
	for _, e := range a {
		if shift, isShown := shifts[e.Tag]; isShown {
			mode |= uint32(e.Bits&7) << shift
		}
	}
	return mode
}

// WithMode returns the ACL as a chmod would leave it.
func (a ACL) WithMode(mode uint32) ACL {
	changed, shifts := slices.Clone(a), a.shifts()
	for i, e := range a {
		if shift, isShown := shifts[e.Tag]; isShown {
			changed[i].Bits = uint16(mode >> shift & 7)
		}
	}
	return changed
}

package legacy

import (
	"bytes"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"slices"
)

// defaultPassword encrypts a workbook that is protected against changes only. Excel
// tries it before it asks for one.
const defaultPassword = "VelvetSweatshop"

// decrypt undoes, in place, the encryption of the records from an offset on. It
// reports whether the default password fits.
func (w *workbook) decrypt(stream block, at int, filePass block) bool {
	var cipher func(data block, at, recordSize int)
	switch {
	case w.version < 8:
		cipher = xorCipher(filePass)
	case filePass.u16(0) == 0:
		cipher = xorCipher(filePass.from(2))
	default:
		cipher = rc4Cipher(filePass.from(2))
	}
	if cipher == nil {
		return false
	}
	w.Unpacked(int64(len(stream))) // a file may ask for this again and again
	for stream.holds(at, recordHeader) {
		r := stream[at:].record()
		at += recordHeader
		switch r.kind {
		case recBOF, recFilePass, 0xe1, 0x138, 0x194, 0x195, 0x196: // never encrypted
		case recBoundSheet:
			cipher(r.body.from(4), at+4, len(r.body))
		default:
			cipher(r.body, at, len(r.body))
		}
		at += len(r.body)
	}
	return true
}

func xorCipher(header block) func(block, int, int) {
	const key, verifier = 0xb359, 0x9a0a // of the default password
	if header.u16(0) != key || header.u16(2) != verifier {
		return nil
	}
	pad := []byte(defaultPassword + "\xbb")
	for i := range pad {
		pad[i] = bits.RotateLeft8(pad[i]^header[i%2], 2)
	}
	return func(data block, at, recordSize int) {
		for i := range data {
			data[i] = bits.RotateLeft8(data[i], 3) ^ pad[(at+recordSize+i)%len(pad)]
		}
	}
}

// rc4Cipher has a key for each kilobyte of the stream. The key stream also runs over
// the bytes that are not encrypted.
func rc4Cipher(header block) func(block, int, int) {
	const period = 1024
	key, verifier, hash := rc4Scheme(header)
	pad, current := make(block, period), -1
	load := func(number int) {
		if number != current {
			cipher, _ := rc4.NewCipher(key(binary.LittleEndian.AppendUint32(nil, uint32(number)))) // keys have a valid size
			clear(pad)
			cipher.XORKeyStream(pad, pad)
			current = number
		}
	}
	apply := func(data block, at, _ int) {
		for len(data) > 0 {
			load(at / period)
			n := subtle.XORBytes(data, data, pad[at%period:])
			data, at = data[n:], at+n
		}
	}
	verifier = slices.Clone(verifier)
	if apply(verifier, 0, 0); !bytes.Equal(hash(verifier.cut(0, 16)), verifier.from(16)) {
		return nil
	}
	return apply
}

// rc4Scheme returns how the key of a numbered kilobyte is made, and 16 encrypted bytes
// that are followed by their hash.
func rc4Scheme(header block) (key func(number block) block, verifier block, hash func(block) block) {
	var password block
	for _, c := range []byte(defaultPassword) {
		password = append(password, c, 0)
	}
	if header.u16(2) == 1 {
		hash = func(b block) block { sum := md5.Sum(b); return sum[:] }
		base := hash(bytes.Repeat(slices.Concat(hash(password)[:5], header.cut(4, 16)), 16))[:5]
		return func(number block) block { return hash(slices.Concat(base, number)) }, header.cut(20, 32), hash
	}
	// CryptoAPI.
	hash = func(b block) block { sum := sha1.Sum(b); return sum[:] }
	size, rest := min(max(header.u32(28)/8, 5), 16), header.from(12+header.u32(8))
	base := hash(slices.Concat(rest.cut(4, 16), password))
	key = func(number block) block {
		key := hash(slices.Concat(base, number))[:size]
		if size == 5 {
			return slices.Concat(key, make(block, 11))
		}
		return key
	}
	return key, slices.Concat(rest.cut(20, 16), rest.cut(40, 20)), hash
}

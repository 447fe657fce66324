package mail

import "dowsefs/index/internal/extract/document"

// rtfDictionary is what the window of [MS-OXRTFCP] starts with.
const rtfDictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor ` +
	`MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" + `\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// decompressRTF returns as much as can be had of a body in compressed RTF.
func decompressRTF(d *document.Document, data []byte) ([]byte, error) {
	const headerSize, windowSize = 16, 4096
	if len(data) < headerSize || string(data[8:12]) != "LZFu" && string(data[8:12]) != "MELA" {
		return nil, document.Damaged
	}
	if string(data[8:12]) == "MELA" { // stored
		return data[headerSize:], nil
	}
	var window [windowSize]byte
	var rtf []byte
	at := copy(window[:], rtfDictionary)
	put := func(c byte) {
		window[at], rtf = c, append(rtf, c)
		at = (at + 1) % windowSize
	}
	// Each bit of a control byte tells a literal from a reference. The 1 above them marks their end.
	for rest, control := data[headerSize:], 1; len(rest) > 0; {
		switch {
		case len(rtf) > document.MaxMember/2:
			return rtf, document.LargeMember
		case control == 1:
			control, rest = 0x100|int(rest[0]), rest[1:]
			continue
		case control&1 == 0:
			put(rest[0])
			rest = rest[1:]
		case len(rest) == 1:
			return rtf, nil // the RTF shows that it is cut short
		default:
			from, size := int(rest[0])<<4|int(rest[1]>>4), int(rest[1]&15)+2
			if from == at {
				return rtf, nil
			}
			for i := range size {
				put(window[(from+i)%windowSize])
			}
			d.Unpacked(int64(size))
			rest = rest[2:]
		}
		control >>= 1
	}
	return rtf, nil
}

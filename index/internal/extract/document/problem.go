package document

import "strings"

// Problem tells a user why text is missing, and what to do. It starts with "it ",
// and holds nothing of the file: the index keeps each distinct one in memory.
type Problem string

func (p Problem) Error() string { return string(p) }

// Inside returns the problem of a file, one of whose members has p.
func (p Problem) Inside() Problem {
	if rest, ok := strings.CutPrefix(string(p), "it "); ok {
		return Problem("a file inside it " + rest)
	}
	return p
}

// The problems that many formats have.
const (
	Damaged     Problem = "it is damaged or cut short, so its text may be missing; restore it from a backup, or open it and save it again"
	Encrypted   Problem = "it is encrypted, so its text cannot be read; save a copy without a password to search it"
	Undecodable Problem = "it has bytes that do not decode, so words with those bytes are not found; " +
		"name its encoding with --encoding, as in --encoding '*.txt=windows-1252', or save it as UTF-8"
	Crashed     Problem = "it crashed its parser or took more than 2 GB of memory, so its text may be missing; open it and save it again"
	TooMuchText Problem = "it has more than 256 MB of text, so only the first 256 MB are searched; split it to search the rest"
	TooDeep     Problem = "it holds files nested more than 12 deep, which are not searched; unpack it to search them"
	TooPacked   Problem = "it unpacks to more than 256 MB plus 100 times its size, so only its start is searched; unpack it to search the rest"
	LargeMember Problem = "it needs more than 512 MB of memory at once, so its text is not searched; unpack or split it"
)

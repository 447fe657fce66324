package document

import "io"

// The limits on one file with all that is inside it, or on one message of a mailbox.
const (
	// MaxText is how much text is kept.
	MaxText = 256 << 20
	// MaxMember is the size of a part that has to be held in memory.
	MaxMember = 512 << 20
	// MaxDepth is how deep files may lie inside one another.
	MaxDepth = 12
	// A file may unpack to MaxText bytes, plus maxRatio times its own size.
	maxRatio = 100
	// maxOutline bounds that of a section, since a search holds it in memory.
	maxOutline = 64 << 20
)

// MostOutput is how much text and outline all the messages in a file of some size may give together.
func MostOutput(size int64) int64 { return 16*MaxText + maxRatio*size }

// limits count down.
type limits struct{ text, unpacked int64 }

func newLimits(size int64) *limits { return &limits{text: MaxText, unpacked: MaxText + maxRatio*size} }

func (l *limits) unpack(n int64) {
	if l.unpacked -= n; l.unpacked < 0 {
		panic(stop{TooPacked, l})
	}
}

// Unpacking counts what a decompressor gives against the limit on expansion. All
// compressed data is read through it.
func (j *Job) Unpacking(r io.Reader) io.Reader { return unpacking{j.limits, r} }

// Unpacked counts bytes that did not come through [Job.Unpacking], or are used
// once more.
func (j *Job) Unpacked(n int64) { j.limits.unpack(n) }

type unpacking struct {
	limits *limits
	io.Reader
}

func (u unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	u.limits.unpack(int64(n))
	return n, err
}

// earning raises the limits of a message as its size turns out.
type earning struct {
	limits *limits
	io.Reader
}

func (e earning) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	e.limits.unpacked += maxRatio * int64(n)
	return n, err
}

// withOwnLimits reads a message of a mailbox, so that to pass a limit ends only that message.
func (j *Job) withOwnLimits(message io.Reader, read func(io.Reader)) {
	outer, own := j.limits, newLimits(0)
	j.limits = own
	defer func() {
		j.limits = outer
		r := recover()
		if s, isStop := r.(stop); isStop && s.passed == own {
			j.report(s.error, true)
		} else if r != nil {
			panic(r)
		}
	}()
	read(earning{own, message})
}

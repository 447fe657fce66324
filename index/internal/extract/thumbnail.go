package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"

	"github.com/kovidgoyal/imaging"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/sandbox"
)

const (
	// thumbnailSide is the longer side of a thumbnail, in pixels.
	thumbnailSide = 256
	// thumbnailMethod is part of the method of a file that gets one.
	thumbnailMethod = " thumbnail/1"
	maxPixels       = 150_000_000
	maxThumbnail    = 1 << 20
)

var drawable = []string{"image/jpeg", "image/png", "image/gif", "image/webp", "image/tiff", "image/bmp"}

// ffmpeg is its path, or "" where it is not installed or cannot be confined.
var ffmpeg = sync.OnceValue(func() string {
	if path, err := exec.LookPath("ffmpeg"); err == nil && sandbox.CanRunPrograms() {
		return path
	}
	return ""
})

func isVideo(identified string) bool { return byMIME[identified].is(identified, "video") }

func getsThumbnail(identified string) bool {
	return slices.Contains(drawable, identified) || isVideo(identified) && ffmpeg() != ""
}

// HasThumbnail reports whether [Parsers.Thumbnail] is to be tried.
func (p Plan) HasThumbnail() bool { return p.drawnAs != "" }

// Thumbnail returns a PNG of a picture or a video, or nil if it does not decode. That is a
// problem only if the picture is cut short: it may be of a variant that is not known.
func (p *Parsers) Thumbnail(ctx context.Context, file *os.File, size int64, plan Plan) (_ []byte, problem string, err error) {
	var picture bytes.Buffer
	var r reply
	if out := (&bounded{&picture, maxThumbnail}); isVideo(plan.drawnAs) {
		err = p.drawFrame(ctx, file, out, &picture)
	} else {
		r, err = p.ask(ctx, file, request{Thumbnail: true, Size: size}, false, out)
	}
	if r.Problem == document.Damaged.Error() {
		return nil, r.Problem, nil
	}
	if _, invalid := png.DecodeConfig(bytes.NewReader(picture.Bytes())); err != nil || invalid != nil || r.Problem != "" {
		return nil, "", err
	}
	return picture.Bytes(), "", nil
}

// drawFrame passes over the first seconds, which are often black, if there are more.
func (p *Parsers) drawFrame(ctx context.Context, file *os.File, out io.Writer, drawn *bytes.Buffer) error {
	fit := fmt.Sprintf("scale=iw*sar:ih,scale='min(%d,iw)':'min(%[1]d,ih)':force_original_aspect_ratio=decrease,setsar=1", thumbnailSide)
	for _, start := range []string{"3", "0"} {
		args := []string{
			"-nostdin", "-threads", "1", "-protocol_whitelist", "file", "-ss", start, "-i", sandbox.ProgramInput,
			"-an", "-sn", "-frames:v", "1", "-vf", fit, "-pix_fmt", "rgb24", "-c:v", "png", "-f", "image2pipe", "pipe:1",
		}
		err := p.pool.RunProgram(ctx, sandbox.Program{Path: ffmpeg(), Args: args, Limit: maxSilence}, file, out)
		if err != nil && !errors.Is(err, sandbox.ErrCrashed) && !errors.Is(err, sandbox.ErrHung) {
			return err
		}
		if err == nil && drawn.Len() > 0 {
			break
		}
		drawn.Reset()
	}
	return nil
}

// drawPicture is a parser whose text is a PNG.
func drawPicture(d *document.Document) error {
	whole, err := d.Whole()
	if err != nil {
		return err
	}
	if size, _, err := image.DecodeConfig(whole); err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		return nil
	}
	picture, err := imaging.Decode(io.NewSectionReader(whole, 0, whole.Size()), imaging.Backends(imaging.GO_IMAGE))
	switch {
	case err == nil:
		return encoder.Encode(d, imaging.Fit(picture, thumbnailSide, thumbnailSide, imaging.Box))
	case cutShort.MatchString(err.Error()):
		return document.Damaged
	}
	return nil
}

// cutShort is how the decoders say so; most wrap no error.
var cutShort = regexp.MustCompile("unexpected EOF|short Huffman data|not enough (pixel|image) data")

var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(oneBuffer)}

// oneBuffer serves a child, which draws one picture at a time.
type oneBuffer struct{ buffer *png.EncoderBuffer }

func (o *oneBuffer) Get() *png.EncoderBuffer  { return o.buffer }
func (o *oneBuffer) Put(b *png.EncoderBuffer) { o.buffer = b }

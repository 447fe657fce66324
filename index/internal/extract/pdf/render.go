package pdf

import (
	"fmt"
	"math"
	"slices"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"dowsefs/index/internal/extract/document"
)

const (
	// Resolution is that of a rendered page, in dots an inch.
	Resolution = 300
	// usualSide is the longer side of A3 at that resolution. A larger page gets no more dots than its
	// pictures have, since some scanners make a point of each pixel.
	usualSide = 5000
)

// HugePage is the problem of a page that is past the limit of [Render].
const HugePage document.Problem = "it has a page of more than 100 million pixels, which OCR does not read; scan it at 300 dpi"

// Render returns a parser whose text is a page, counted from 1, as a grey PGM picture. A blank page has none.
func Render(number int, maxPixels float64) document.Parser {
	return func(d *document.Document) error {
		r, err := newReader(d)
		if err != nil {
			return err
		}
		return r.withDocument(func() error { return r.render(number-1, maxPixels) })
	}
}

func (r *reader) render(index int, maxPixels float64) error {
	loaded := get(r.pdfium.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.doc, Index: index})).Page
	page := requests.Page{ByReference: &loaded}
	across, down := r.sizeOf(page)
	if loaded == "" || !(across >= 1 && down >= 1) {
		return document.Damaged
	}
	scale := min(Resolution/72.0, max(usualSide, r.longestPicture(page))/max(across, down))
	if across*down*scale*scale > maxPixels {
		return HugePage
	}
	width, height := int(math.Ceil(across*scale)), int(math.Ceil(down*scale))
	const allocate, white = uint64(0), 0xffffffff
	create := &requests.FPDFBitmap_CreateEx{Width: width, Height: height, Format: enums.FPDF_BITMAP_FORMAT_GRAY, Pointer: allocate}
	bitmap := get(r.pdfium.FPDFBitmap_CreateEx(create)).Bitmap
	get(r.pdfium.FPDFBitmap_FillRect(&requests.FPDFBitmap_FillRect{Bitmap: bitmap, Width: width, Height: height, Color: white}))
	get(r.pdfium.FPDF_RenderPageBitmap(&requests.FPDF_RenderPageBitmap{Bitmap: bitmap, Page: page, SizeX: width, SizeY: height}))
	return r.writeBitmap(bitmap, width, height)
}

func (r *reader) writeBitmap(bitmap references.FPDF_BITMAP, width, height int) error {
	pixels := get(r.pdfium.FPDFBitmap_GetBuffer(&requests.FPDFBitmap_GetBuffer{Bitmap: bitmap})).Buffer
	stride := len(pixels) / height
	if stride < width {
		return TooLarge
	}
	var rows [][]byte
	for row := range height {
		rows = append(rows, pixels[row*stride:][:width])
	}
	if !slices.ContainsFunc(rows, hasInk) {
		return nil
	}
	r.Add(fmt.Sprintf("P5\n%d %d\n255\n", width, height))
	for _, row := range rows {
		_, _ = r.Write(row)
	}
	return nil
}

func hasInk(row []byte) bool {
	const paper = 224
	return slices.Min(row) < paper
}

// sizeOf gives points.
func (r *reader) sizeOf(page requests.Page) (width, height float64) {
	width = float64(get(r.pdfium.FPDF_GetPageWidthF(&requests.FPDF_GetPageWidthF{Page: page})).PageWidth)
	height = float64(get(r.pdfium.FPDF_GetPageHeightF(&requests.FPDF_GetPageHeightF{Page: page})).PageHeight)
	return width, height
}

// longestPicture returns the most pixels that a picture on a page has along one side.
func (r *reader) longestPicture(page requests.Page) (pixels float64) {
	objects := get(r.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})).Count
	for i := range min(objects, maxScanObjects) {
		object := get(r.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})).PageObject
		size := get(r.pdfium.FPDFImageObj_GetImagePixelSize(&requests.FPDFImageObj_GetImagePixelSize{ImageObject: object}))
		pixels = max(pixels, float64(size.Width), float64(size.Height))
	}
	return pixels
}

// Package scanner stands in for one: it makes pictures of a PDF's pages, and files of such pictures.
package scanner

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/jpeg"
	"os/exec"
	"strconv"
	"strings"
)

// Scan has pdftoppm draw a page, counted from 1.
func Scan(ctx context.Context, pdf []byte, page, dpi int) (*image.Gray, error) {
	number := strconv.Itoa(page)
	command := exec.CommandContext(ctx, "pdftoppm", "-gray", "-r", strconv.Itoa(dpi), "-f", number, "-l", number)
	command.Stdin = bytes.NewReader(pdf)
	pgm, err := command.Output()
	var width, height int
	if err == nil {
		_, err = fmt.Sscanf(string(pgm), "P5\n%d %d", &width, &height)
	}
	if err != nil {
		return nil, fmt.Errorf("pdftoppm: %w", err)
	}
	return &image.Gray{Pix: pgm[len(pgm)-width*height:], Stride: width, Rect: image.Rect(0, 0, width, height)}, nil
}

// Turned returns a page after so many quarter turns to the right.
func Turned(page *image.Gray, quarters int) *image.Gray {
	for range quarters {
		width, height := page.Rect.Dx(), page.Rect.Dy()
		turned := image.NewGray(image.Rect(0, 0, height, width))
		for y := range height {
			for x := range width {
				turned.SetGray(height-1-y, x, page.GrayAt(x, y))
			}
		}
		page = turned
	}
	return page
}

// JPEG has the quality that scanners use.
func JPEG(page image.Image) string {
	var file strings.Builder
	_ = jpeg.Encode(&file, page, &jpeg.Options{Quality: 75}) // a builder takes all
	return file.String()
}

// Sheet is a page of a PDF: a picture, or else a line of real text.
type Sheet struct {
	Picture *image.Gray
	Typed   string
}

// PDF returns a file of pages that were scanned at a resolution.
func PDF(dpi int, sheets ...Sheet) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	add := func(object string) int {
		objects = append(objects, object)
		return len(objects)
	}
	stream := func(keys, content string) int {
		return add(fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", keys, len(content), content))
	}
	var kids strings.Builder
	for _, sheet := range sheets {
		width, height := 612, 792
		resources := "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
		content := "BT /F 12 Tf 20 700 Td (" + sheet.Typed + ") Tj ET"
		if sheet.Picture != nil {
			size := sheet.Picture.Rect.Size()
			keys := fmt.Sprintf("/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/DCTDecode", size.X, size.Y)
			width, height = size.X*72/dpi, size.Y*72/dpi
			resources = fmt.Sprintf("/XObject<</P %d 0 R>>", stream(keys, JPEG(sheet.Picture)))
			content = fmt.Sprintf("%d 0 0 %d 0 0 cm /P Do", width, height)
		}
		const page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Contents %d 0 R/Resources<<%s>>>>"
		fmt.Fprintf(&kids, "%d 0 R ", add(fmt.Sprintf(page, width, height, stream("", content), resources)))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(sheets), &kids)
	return Assemble(objects)
}

// Assemble makes a PDF of some objects, the first of which is its catalog.
func Assemble(objects []string) string {
	var file, table strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n",
		&file, len(objects)+1, &table, file.Len())
}

// TIFF returns a file of several pages, without compression.
func TIFF(pages ...*image.Gray) string {
	const long = 4
	order := binary.LittleEndian
	file := []byte("II*\x00\x00\x00\x00\x00")
	for _, page := range pages {
		link, start := len(file)-4, len(file)
		file = append(file, page.Pix...)
		order.PutUint32(file[link:], uint32(len(file)))
		size := page.Rect.Size()
		// The width, height, bits, compression, meaning of 0, offset, rows and size of the one strip.
		tags := [][2]int{{256, size.X}, {257, size.Y}, {258, 8}, {259, 1}, {262, 1}, {273, start}, {278, size.Y}, {279, len(page.Pix)}}
		file = order.AppendUint16(file, uint16(len(tags)))
		for _, tag := range tags {
			file = order.AppendUint16(order.AppendUint16(file, uint16(tag[0])), long)
			file = order.AppendUint32(order.AppendUint32(file, 1), uint32(tag[1]))
		}
		file = order.AppendUint32(file, 0)
	}
	return string(file)
}

package pdf

import (
	"bytes"
	"strings"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"dowsefs/index/internal/extract/document"
)

// attachmentKey is made of the indexes of a page and of an annotation on it. The files that are
// attached to the whole document count as on the page after the last.
func attachmentKey(page, index int) uint64 { return uint64(page)<<32 + uint64(index) + 1 }

// open goes straight to the attachment with a key.
func (r *reader) open(key uint64, pages int) {
	page, index := int((key-1)>>32), int(uint32(key-1))
	if page == pages {
		r.attached(page, index)
		return
	}
	loaded := get(r.pdfium.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.doc, Index: page})).Page
	request := &requests.FPDFPage_GetAnnot{Page: requests.Page{ByReference: &loaded}, Index: index}
	r.pinned(get(r.pdfium.FPDFPage_GetAnnot(request)).Annotation, key)
}

func (r *reader) attachments(pages int) {
	request := &requests.FPDFDoc_GetAttachmentCount{Document: r.doc}
	for i := range get(r.pdfium.FPDFDoc_GetAttachmentCount(request)).AttachmentCount {
		r.attached(pages, i)
	}
}

func (r *reader) attached(pages, index int) {
	request := &requests.FPDFDoc_GetAttachment{Document: r.doc, Index: index}
	r.attachment(get(r.pdfium.FPDFDoc_GetAttachment(request)).Attachment, attachmentKey(pages, index))
}

// pinned reads the file of an annotation. Its handle does not outlive the annotation.
func (r *reader) pinned(a references.FPDF_ANNOTATION, key uint64) {
	request := &requests.FPDFAnnot_GetFileAttachment{Document: r.doc, Annotation: a}
	r.attachment(get(r.pdfium.FPDFAnnot_GetFileAttachment(request)).Attachment, key)
}

func (r *reader) attachment(a references.FPDF_ATTACHMENT, key uint64) {
	name := get(r.pdfium.FPDFAttachment_GetName(&requests.FPDFAttachment_GetName{Attachment: a})).Name
	content := get(r.pdfium.FPDFAttachment_GetFile(&requests.FPDFAttachment_GetFile{Attachment: a})).Contents
	r.Unpacked(int64(len(content)))
	if len(content) == 0 || strings.HasSuffix(name, ".joboptions") { // Distiller's own settings
		r.Mention(name)
		return
	}
	r.Member(document.Member{Name: name, Key: key}, bytes.NewReader(content))
}

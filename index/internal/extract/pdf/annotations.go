package pdf

import (
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// notes is what the annotations of a page hold.
type notes struct {
	lines []string
	// drawText tells that some may show text that is in none of their values, as a
	// stamp, a signature, a button or a formatted date does.
	drawText bool
}

// annotations also reads the files that are pinned to the page.
func (r *reader) annotations(page requests.Page, index int) (n notes) {
	for i := range get(r.pdfium.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})).Count {
		a := get(r.pdfium.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})).Annotation
		switch get(r.pdfium.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype {
		case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP:
			// A pop-up only shows the text of its parent.
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			n.drawText, n.lines = true, append(n.lines, r.field(a)...)
		case enums.FPDF_ANNOT_SUBTYPE_FREETEXT, enums.FPDF_ANNOT_SUBTYPE_STAMP, enums.FPDF_ANNOT_SUBTYPE_WATERMARK:
			n.drawText, n.lines = true, append(n.lines, r.comment(a)...)
		case enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT:
			r.pinned(a, attachmentKey(index, i))
			fallthrough
		default:
			n.lines = append(n.lines, r.comment(a)...)
		}
		get(r.pdfium.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: a}))
	}
	return n
}

func (r *reader) entry(a references.FPDF_ANNOTATION, key string) string {
	return get(r.pdfium.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

// comment returns an annotation's author and text.
func (r *reader) comment(a references.FPDF_ANNOTATION) []string {
	text := r.entry(a, "Contents")
	if text == "" {
		text = xmlText([]byte(r.entry(a, "RC"))) // rich text
	}
	return []string{r.entry(a, "T"), text}
}

// field returns what was typed or chosen in a form field. The value of a button is
// the name of a state, which no reader sees.
func (r *reader) field(a references.FPDF_ANNOTATION) (values []string) {
	form := r.formHandle()
	switch get(r.pdfium.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: form, Annotation: a})).FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		const password = 1 << 13
		if get(r.pdfium.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: form, Annotation: a})).Flags&password != 0 {
			return nil
		}
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		// The value may be a code for the label, and is only the first of several.
		for i := range get(r.pdfium.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: form, Annotation: a})).OptionCount {
			if get(r.pdfium.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: form, Annotation: a, Index: i})).IsOptionSelected {
				values = append(values, get(r.pdfium.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: form, Annotation: a, Index: i})).OptionLabel)
			}
		}
		if values != nil {
			return values
		}
	default:
		// Tools that merge PDFs keep the widgets and drop the list of fields.
		if kind := r.entry(a, "FT"); kind == "Tx" || kind == "Ch" {
			return []string{r.entry(a, "V")}
		}
		return nil
	}
	return []string{get(r.pdfium.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: form, Annotation: a})).FormFieldValue}
}

// formHandle gives the tree of fields, from which widgets inherit their values.
func (r *reader) formHandle() references.FPDF_FORMHANDLE {
	if r.form == "" {
		// go-pdfium insists on the callbacks of a viewer.
		r.form = get(r.pdfium.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: r.doc, FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
			FFI_ExecuteNamedAction: func(string) {},
		}})).FormHandle
	}
	return r.form
}

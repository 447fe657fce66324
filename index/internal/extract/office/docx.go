package office

import "dowsefs/index/internal/extract/document"

func Docx(*document.Document) error { return document.Damaged }

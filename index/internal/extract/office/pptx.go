package office

import "dowsefs/index/internal/extract/document"

func Pptx(*document.Document) error { return document.Damaged }

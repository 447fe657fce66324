package office

import "dowsefs/index/internal/extract/document"

func Xlsx(*document.Document) error { return document.Damaged }

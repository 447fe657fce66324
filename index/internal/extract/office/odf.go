package office

import "dowsefs/index/internal/extract/document"

func ODF(*document.Document) error { return document.Damaged }

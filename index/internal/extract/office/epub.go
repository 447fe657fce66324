package office

import "dowsefs/index/internal/extract/document"

func EPUB(*document.Document) error { return document.Damaged }

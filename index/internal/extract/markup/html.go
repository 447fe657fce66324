package markup

import "dowsefs/index/internal/extract/document"

func HTML(*document.Document) error { return document.Damaged }

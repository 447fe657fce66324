package markup

import "dowsefs/index/internal/extract/document"

func RTF(*document.Document) error { return document.Damaged }

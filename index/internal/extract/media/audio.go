package media

import "dowsefs/index/internal/extract/document"

func Audio(*document.Document) error { return document.Damaged }

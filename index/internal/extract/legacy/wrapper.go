package legacy

import "dowsefs/index/internal/extract/document"

func Wrapper(*document.Document) error { return document.Damaged }

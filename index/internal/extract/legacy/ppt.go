package legacy

import "dowsefs/index/internal/extract/document"

func Ppt(*document.Document) error { return document.Damaged }

package legacy

import "dowsefs/index/internal/extract/document"

func Xls(*document.Document) error { return document.Damaged }

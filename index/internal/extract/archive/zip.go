package archive

import "dowsefs/index/internal/extract/document"

func Zip(*document.Document) error { return document.Damaged }

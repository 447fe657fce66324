package markup

import "dowsefs/index/internal/extract/document"

func XML(*document.Document) error { return document.Damaged }

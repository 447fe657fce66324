package mail

import "dowsefs/index/internal/extract/document"

func Msg(*document.Document) error { return document.Damaged }

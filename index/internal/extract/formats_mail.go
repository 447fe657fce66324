package extract

import (
	"dowsefs/index/internal/extract/mail"
)

var mailFormats = []format{
	{"document", "multipart/related", "mht mhtml", mail.EML, 2},
	{"mail", eml, "eml", mail.EML, 2},
	{"mail", mbox, "mbox mbx", mail.Mbox, 2},
	{"mail", "application/vnd.ms-outlook", "msg", mail.Msg, 2},
	{"mail", tnef, "tnef", mail.TNEF, 2},
	{"mail", mailStore, "pst ost", mail.Store, 1},
}

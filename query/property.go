package query

// Property is something that a message or a document says of itself.
type Property uint8

// The properties. Their numbers are stored in every index.
const (
	From Property = iota + 1
	To
	Subject
	Title
	Author
)

//go:build !crashpoints

// Package crash lets tests kill the indexer at the boundaries between its stores.
// In a program built without the tag crashpoints it does nothing.
package crash

// At marks a boundary.
func At(string) {}

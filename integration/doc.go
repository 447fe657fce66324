// Package integration tests the built program from the outside, on real mounts.
//
// A test that needs FUSE, root or another program skips where that is missing, and
// fails instead when CI is set.
package integration

package main

import "fmt"

// failure is the panic that ends a row, as t.Fatal ends a test. A row has no use for an
// error but to give up, and its clean-up is registered beforehand.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// expect fails the row with a message, unless what should hold does.
func expect(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

// attempt returns the failure that ended the work, or nil. Each goroutine runs inside one.
func attempt(work func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	work()
	return nil
}

package pst

var Decode = decode

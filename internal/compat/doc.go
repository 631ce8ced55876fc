// Package compat holds the tests that keep released Go names and flags working.
package compat

// Command clean-up means to remove notes/tmp. TRASH is not set, so it removes all the notes.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	if err := os.RemoveAll(filepath.Join("examples/clean-up/notes", os.Getenv("TRASH"))); err != nil {
		log.Fatal(err)
	}
}

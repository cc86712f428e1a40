package fault_test

import (
	"fmt"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

func ExampleList() {
	fmt.Println(fault.List(strings.Fields("a b")))
	fmt.Println(fault.List(strings.Fields("a b c d e f g h")))
	// Output:
	// a, b
	// a, b, c, d, e, f and 2 more
}

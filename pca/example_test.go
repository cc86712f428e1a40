package pca_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/pca"
)

func Example() {
	// The second observable is nearly twice the first.
	runs := mat.NewDense(4, 2, []float64{1, 2.1, 2, 3.9, 3, 6.1, 4, 7.9})
	d, err := pca.Decompose(runs, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("shares %.4f; %d explains 99%%\n", d.Explained(), d.Count(0.99))
	// Output: shares [0.9996 0.0004]; 1 explains 99%
}

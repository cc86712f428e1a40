package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/workflows"
)

func ExampleRun() {
	dir, err := os.MkdirTemp("", "emucal")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if _, err := workflows.Write(workflows.Starter, dir); err != nil {
		log.Fatal(err)
	}

	w, err := workflow.Load(dir)
	if err != nil {
		log.Fatal(err)
	}
	results, err := pipeline.Run(context.Background(), w, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := results.Summary()
	if err != nil {
		log.Fatal(err)
	}
	rate := summary.Parameters[1]
	fmt.Printf("%s: %s = %.1f\n", summary.Verdict, rate.Name, rate.Median)
	// Output: pass: rate = 0.5
}

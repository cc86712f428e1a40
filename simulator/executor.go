package simulator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// Executor is the `executor:` section of a workflow: where the runs happen. The
// zero value is this machine.
type Executor struct {
	// Slurm submits the runs as job arrays.
	Slurm *Slurm `yaml:"slurm,omitempty" json:"slurm,omitempty"`
}

// Slurm holds what each task of a job array asks of the cluster.
type Slurm struct {
	// Partition is passed to sbatch as --partition.
	Partition string `yaml:"partition,omitempty" json:"partition,omitempty"`
	// Account is passed to sbatch as --account.
	Account string `yaml:"account,omitempty" json:"account,omitempty"`
	// Time is the limit of one task, such as "04:00:00".
	Time string `yaml:"time,omitempty" json:"time,omitempty"`
	// Memory is that of one task, such as 4G.
	Memory string `yaml:"memory,omitempty" json:"memory,omitempty"`
	// CPUs is the number of cores that one run uses.
	CPUs int `yaml:"cpus,omitempty" json:"cpus,omitempty"`
	// Setup holds lines of bash that run before the simulator, such as `module load`.
	Setup []string `yaml:"setup,omitempty" json:"setup,omitempty"`
	// Flags are further arguments of sbatch, such as --qos=long.
	Flags []string `yaml:"flags,omitempty" json:"flags,omitempty"`
	// RunsPerTask is how many runs share one task, one after another.
	RunsPerTask int `yaml:"runs_per_task,omitempty" json:"runs_per_task,omitempty"`
	// MaxQueued is the most tasks to have waiting or running at once. The default
	// is half of the cluster's MaxJobCount.
	MaxQueued int `yaml:"max_queued,omitempty" json:"max_queued,omitempty"`
}

// reservedFlags would hide a job from emucal, or hide its logs.
var reservedFlags = []string{
	"--array", "-a", "--job-name", "-J", "--output", "-o", "--error", "-e",
	"--clusters", "--cluster", "-M", "--wait", "-W", "--wrap", "--test-only",
}

// Check reports the first mistake in the section.
func (e Executor) Check() error {
	s := e.Slurm
	if s == nil {
		return nil
	}
	if min(s.CPUs, s.RunsPerTask, s.MaxQueued) < 0 {
		return fault.Setting("executor.slurm", "cpus, runs_per_task and max_queued cannot be negative")
	}
	for i, flag := range s.Flags {
		key := fmt.Sprintf("executor.slurm.flags[%d]", i)
		name, _, _ := strings.Cut(flag, "=")
		if !strings.HasPrefix(name, "--") && len(name) > 2 {
			name = name[:2]
		}
		if !strings.HasPrefix(flag, "-") || strings.Contains(name, " ") {
			return fault.Setting(key, "%q is not a flag", flag).WithFix("Write each flag as one item, like --qos=long.")
		}
		if slices.Contains(reservedFlags, name) {
			return fault.Setting(key, "emucal could not follow a job submitted with %s", name).WithFix("Remove the flag.")
		}
	}
	return nil
}

// Package campaign makes a simulator's runs at many points, on this machine or on
// a Slurm cluster, and never makes a finished run again.
//
// Each run is kept under the simulator's identity, its parameter values and its
// seed, the moment it ends. A campaign's folder holds:
//
//	runs.journal   every run ever made here, finished or failed; only appended to
//	simulators     the settings and files that each identity stands for
//	NAME.plan      the runs that the campaign NAME last asked for
//	NAME.failures  what each of its failed runs printed, as text
//	slurm/ID/      a job array, until its results are in runs.journal
package campaign

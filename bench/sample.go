package main

import (
	"cmp"
	"slices"
)

// sample is the time, CPU time and peak memory of one process, and the last line that it printed.
type sample struct {
	seconds, cpuSeconds, megabytes float64
	answer                         string
}

// samples are the repeats of one measure.
type samples []sample

func (s samples) sortedSeconds() (seconds []float64) {
	for _, one := range s {
		seconds = append(seconds, one.seconds)
	}
	slices.Sort(seconds)
	return seconds
}

func (s samples) median() float64 {
	seconds := s.sortedSeconds()
	return (seconds[(len(s)-1)/2] + seconds[len(s)/2]) / 2
}

// leastCPU is the CPU time of the repeat that other work on the machine disturbed least.
func (s samples) leastCPU() float64 {
	return slices.MinFunc(s, func(a, b sample) int { return cmp.Compare(a.cpuSeconds, b.cpuSeconds) }).cpuSeconds
}

func (s samples) peak() (megabytes float64) {
	for _, one := range s {
		megabytes = max(megabytes, one.megabytes)
	}
	return megabytes
}

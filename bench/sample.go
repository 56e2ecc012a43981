package main

import "slices"

// sample is the time and peak memory of one process, and the last line that it printed.
type sample struct {
	seconds, megabytes float64
	answer             string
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

func (s samples) peak() (megabytes float64) {
	for _, one := range s {
		megabytes = max(megabytes, one.megabytes)
	}
	return megabytes
}

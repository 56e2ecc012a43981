package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	drawnCases   = flag.Int("drawn.cases", 0, "how many models TestDrawnModels tries, with the seeds from -rapid.seed on")
	drawnWithout = flag.String("drawn.without", "", "the traits and kinds of step that TestDrawnModels leaves out, separated by commas")
	drawnWith    = flag.String("drawn.with", "", "a trait that every model of TestDrawnModels starts with")
	drawnTables  = flag.Int("drawn.tables", 5, "the most tables that a model of TestDrawnModels starts with")
	drawnSteps   = flag.Int("drawn.steps", 6, "the most steps in a history of TestDrawnModels")
	drawnReduce  = flag.Duration("drawn.reduce", 0, "how long TestDrawnModels may look for a simpler form of each failing case")
)

const (
	sampleOfModels = 2
	// A run of this many cases must have had every trait.
	longRunOfModels = 60
	// Steps come by chance alone, so it takes more cases to be sure of every kind.
	runWithEveryStep = 300
	// This many must also have had each kind of refusal, and an edit of each trait that can be edited.
	runWithEveryEdit = 2000
)

// stepExtras are what -drawn.without can name, besides traits and kinds of step.
// Without "midway", the warehouse is judged only after the last step, which saves about half of the time.
var stepExtras = []string{"crash", "select", "clock_behind", "check", "midway"}

// TestDrawnModels holds the promise against models and histories that nobody thought of. After each step, the
// warehouse must equal a fresh one that loads the standing deliveries, pass `check --full` and hold no erased value.
func TestDrawnModels(t *testing.T) {
	without := leftOut(t)
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		cases := *drawnCases
		if cases == 0 && *long && !e.isRemote() {
			cases = longRunOfModels
		} else if cases == 0 {
			cases = sampleOfModels
		}
		var mutex sync.Mutex
		counts := map[string]int{}
		t.Cleanup(func() { requireVariety(t, counts, without) })
		for i := range uint64(cases) {
			t.Run(fmt.Sprint("seed_", seed()+i), func(t *testing.T) {
				t.Parallel()
				h := trySeed(t, e, seed()+i, without)
				mutex.Lock()
				defer mutex.Unlock()
				counts["case"]++
				for event, count := range h.counts {
					counts[event] += count
				}
			})
		}
	})
}

func trySeed(t *testing.T, e testEngine, seed uint64, without map[string]bool) *playedHistory {
	c := dice{rand.New(rand.NewPCG(seed, 0)), without}.drawCase(cmp.Or(*drawnWith, modelTraits[seed%uint64(len(modelTraits))].name))
	h := playCase(t, e, c, without)
	if h.failure != "" {
		simplest := reduceCase(t, e, c, h)
		limits := fmt.Sprintf("-drawn.tables=%d -drawn.steps=%d -drawn.with=%s -drawn.without=%s", *drawnTables, *drawnSteps, *drawnWith, *drawnWithout)
		t.Errorf("%s\n\ntraits: %s\nagain: go test ./internal/e2e -run '%s' -rapid.seed=%d -drawn.cases=1 %s -drawn.reduce=2m\n\n%s",
			simplest.failure, strings.Join(simplest.model.names(), " "), t.Name(), seed, limits, simplest.script())
	}
	return h
}

// reduceCase takes one thing after another out of a case, for as long as it fails in the same way.
func reduceCase(t *testing.T, e testEngine, c drawnCase, failed *playedHistory) *playedHistory {
	kind, _, _ := strings.Cut(failed.failure, "\n")
	c.steps = failed.played
	// After a cut that works, the search goes on from the same place, as the cuts before it have just failed.
	for i, deadline := 0, time.Now().Add(*drawnReduce); i < len(c.simpler()) && time.Now().Before(deadline); {
		candidate := c.simpler()[i]
		if h := playCase(t, e, candidate, failed.without); strings.HasPrefix(h.failure, kind) {
			c, failed = drawnCase{candidate.model, h.played, c.length}, h
		} else {
			i++
		}
	}
	return failed
}

func drawableNames() []string {
	names := slices.Clone(stepExtras)
	for _, t := range modelTraits {
		names = append(names, t.name)
	}
	for _, kind := range stepKinds() {
		names = append(names, kind.name)
	}
	return names
}

func leftOut(t *testing.T) map[string]bool {
	without := map[string]bool{}
	for name := range strings.FieldsSeq(strings.ReplaceAll(*drawnWithout, ",", " ")) {
		if without[name] = true; !slices.Contains(drawableNames(), name) {
			t.Fatalf("-drawn.without takes these: %s", strings.Join(drawableNames(), ", "))
		}
	}
	if without["deliver"] || without["dimension"] && without["fact"] {
		t.Fatal("-drawn.without leaves nothing to load")
	}
	return without
}

// requireVariety fails a long run in which something never happened, since it then proves less than it seems to.
func requireVariety(t *testing.T, counts map[string]int, without map[string]bool) {
	var summary, wanted []string
	for _, event := range slices.Sorted(maps.Keys(counts)) {
		summary = append(summary, fmt.Sprint(event, " ", counts[event]))
	}
	t.Log(strings.Join(summary, ", "))
	for _, trait := range modelTraits {
		if counts["case"] >= longRunOfModels {
			wanted = append(wanted, trait.name)
		}
		if counts["case"] >= runWithEveryEdit && trait.edits != neverEdited {
			wanted = append(wanted, "edit "+trait.name)
		}
	}
	if counts["case"] >= runWithEveryStep {
		wanted = slices.Concat(wanted, drawableNames(), []string{"fresh in one batch", "fresh in recorded runs"})
	}
	if counts["case"] >= runWithEveryEdit {
		wanted = append(wanted, "copy refused", "rewrite refused", "reload refused")
	}
	// To leave a trait out also leaves out those that need it.
	isNarrowed := *drawnWith != "" || slices.ContainsFunc(modelTraits, func(t trait) bool { return without[t.name] })
	for _, event := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		if counts[event] == 0 && !without[event] && !isNarrowed {
			t.Errorf("%d cases never had: %s", counts["case"], event)
		}
	}
}

package spec_test

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"testing"

	"starloom/schemas"
)

// An edit to any key must leave no silent mixture of old and new logic. Each key is listed here under
// the reason why it does not, so whoever adds one has to choose. The end-to-end tests of edits try them.
var keysByEffect = map[string]map[string]string{
	"is part of Table.Logic, so older rows are reported unless the source is computed again": {
		"sql":              "duckdb snowflake databricks spark default",
		"domain":           "type check",
		"source":           "path connection table query format explode envelope envelope_table null_values unchanged_values sheet footer_rows delimiter encoding timezone ambiguous_times decimal_separator thousands_separator bad_rows columns entity replace_by deleted_when",
		"source_column":    "type domain from from_path format optional",
		"dimension":        "source deleted_when snapshot_at columns junk",
		"dimension_column": "from sql type domain required check",
		"fact":             "source deleted_when columns replace_by",
		"fact_column":      "from sql type domain required check",
		"entity":           "attributes source",
		"attribute":        "from sql type domain required check",
	},
	"ranks rows, so the load stops": {
		"source": "sequence effective_at", "dimension": "sequence effective_at", "fact": "sequence", "entity": "sequence",
	},
	"needs a migration, which brings the stored rows along or has the next run do so": {
		"model":            "domains sources dimensions facts entities relationships standards",
		"standards":        "glossary",
		"source":           "key renamed_from",
		"source_column":    "renamed_from",
		"dimension":        "schema key surrogate_key scd feed unknown_member renamed_from describes durable_key roles reserved_members",
		"dimension_column": "renamed_from scd backfill previous current",
		"fact":             "schema grain renamed_from",
		"fact_column":      "renamed_from backfill",
		"lookup":           "late_flag renamed_from",
		"entity":           "name key table schema renamed_from",
		"attribute":        "name renamed_from backfill",
		"relationship":     "parent child identifying optional cardinality role key through",
	},
	"is among a lookup's rules, so every row is linked again": {
		"dimension": "lookups", "fact": "lookups event_time", "lookup": "dimension key copy version outside_history missing reserved",
	},
	"shapes a computed source or another tool's table, which is read whole again": {
		"dimension": "table valid_from valid_to is_current calendar time_of_day joins",
		"calendar":  "from to fiscal_year_starts fiscal_year_named",
		"fact":      "milestones milestone_at weight hierarchy joins",
		"weight":    "per by name",
		"hierarchy": "dimension parent max_depth",
		"join":      "source key missing",
	},
	"says which deliveries are made or accepted, and not what one becomes": {
		"source":     "cursor lookback partitions vanished_rows",
		"partitions": "column from to last",
		"dimension":  "adopt thresholds",
		"adopt":      "table surrogate_key valid_from valid_to is_current",
		"fact":       "thresholds",
		"threshold":  "when action",
		"lookup":     "give_up_after",
	},
	"changes no row": {
		"model":            "subject_areas grants assertions",
		"standards":        "max_length names reserved_words exempt",
		"names":            "dimensions facts entities surrogate_keys",
		"domain":           "description tags",
		"source":           "description freshness",
		"freshness":        "warn_after fail_after",
		"source_column":    "description tags",
		"dimension":        "description cluster_by tags",
		"dimension_column": "description tags about",
		"fact":             "description cluster_by mirror tags kind",
		"fact_column":      "description tags additive about",
		"lookup":           "description",
		"entity":           "description tags",
		"attribute":        "description tags",
		"relationship":     "verb",
		"subject_area":     "description tables entities",
		"assertion":        "query description action",
		"alerts":           "webhook_env",
		"s3":               "endpoint region",
	},
	"chooses the warehouse or the model's text, whose keys then speak for themselves": {
		"project":    "name default_target vars alerts targets rely_on_keys include connections",
		"connection": "driver url",
		"target": `engine path catalog schema state_schema memory_limit threads parallel batch_files batch_size s3 lease sees_unmasked host token account user role
			warehouse connection password private_key private_key_path private_key_passphrase http_path client_id client_secret volume remote
			staging broadcast_below stages warehouses settings vars`,
	},
}

func TestEveryKeySaysWhatAnEditDoesToStoredRows(t *testing.T) {
	var listed []string
	for _, keysByOwner := range keysByEffect {
		for owner, keys := range keysByOwner {
			for key := range strings.FieldsSeq(keys) {
				listed = append(listed, owner+"."+key)
			}
		}
	}
	keys := slices.Concat(keysOf(t, "model", schemas.Model), keysOf(t, "project", schemas.Project))
	for _, key := range keys {
		if !slices.Contains(listed, key) {
			t.Errorf("keysByEffect does not say what an edit to %s does to the rows that are already stored", key)
		}
	}
	for i, key := range listed {
		if !slices.Contains(keys, key) || slices.Index(listed, key) != i {
			t.Errorf("keysByEffect lists %s twice, or the schemas lack it", key)
		}
	}
}

// keysOf lists each key of a schema after the name of the definition or key that it stands in.
func keysOf(t *testing.T, name, schema string) (keys []string) {
	var root any
	if err := json.Unmarshal([]byte(schema), &root); err != nil {
		t.Fatal(err)
	}
	var walk func(place string, value any)
	walk = func(place string, value any) {
		items, _ := value.([]any)
		for _, item := range items {
			walk(place, item)
		}
		entries, _ := value.(map[string]any)
		for key, entry := range entries {
			if walk(place+"/"+key, entry); path.Base(place) == "properties" {
				keys = append(keys, path.Base(path.Dir(place))+"."+key)
			}
		}
	}
	walk(name, root)
	return keys
}

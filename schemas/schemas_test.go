package schemas

import (
	"encoding/json"
	"path"
	"testing"
)

func TestEveryKeyOfTheSchemasIsDescribed(t *testing.T) {
	for _, text := range []string{Project, Model, Scenario} {
		var root map[string]any
		if err := json.Unmarshal([]byte(text), &root); err != nil || root["properties"] == nil {
			t.Fatal("the schema has no keys", err)
		}
		definitions, _ := root["$defs"].(map[string]any)
		var isDescribed func(schema any) bool
		isDescribed = func(schema any) bool {
			keywords, _ := schema.(map[string]any)
			description, _ := keywords["description"].(string)
			reference, _ := keywords["$ref"].(string)
			return description != "" || reference != "" && isDescribed(definitions[path.Base(reference)])
		}
		var walk func(place string, value any)
		walk = func(place string, value any) {
			items, _ := value.([]any)
			for _, item := range items {
				walk(place, item)
			}
			entries, _ := value.(map[string]any)
			for name, entry := range entries {
				if walk(place+"/"+name, entry); path.Base(place) == "properties" && !isDescribed(entry) {
					t.Errorf("%s/%s has no description", place, name)
				}
			}
		}
		walk("", root)
	}
}

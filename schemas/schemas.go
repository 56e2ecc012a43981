// Package schemas embeds the JSON Schemas of Starloom's YAML files.
package schemas

import _ "embed"

// Project describes starloom.yaml.
//
//go:embed project.schema.json
var Project string

// Model describes each file under model/.
//
//go:embed model.schema.json
var Model string

// Scenario describes each file under tests/.
//
//go:embed scenario.schema.json
var Scenario string

// Command starloom builds and loads star schemas that are described in YAML.
package main

import "starloom/cmd/starloom/cli"

func main() { cli.Main() }

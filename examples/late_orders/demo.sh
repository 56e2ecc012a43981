#!/bin/sh
# Plays this example in a temporary copy, with the starloom on the PATH.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/." "$copy"
cd "$copy"
rm -rf .starloom

step() {
  printf '\n== %s\n\n' "$1"
  starloom apply 2>&1
  echo
  starloom query 'select order_id, customer_id, amount, customer_sk, customer_name, city, is_late from fact_order order by 1'
}

step 'Five orders arrive. Two name customers that nobody has heard of; they load anyway.'
cp later/2-ravi.csv landing/customers
step 'One of the two customers arrives, and his order is repaired.'
cp later/3-sunita.csv landing/customers
step 'The other arrives. Nothing waits any more.'

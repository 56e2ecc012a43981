// Searches the dictionary as one types. Every word must occur; the closest names come first.
"use strict";

const mostShown = 200;
const searchBox = document.querySelector("input[type=search]");
const results = document.getElementById("results");

const fold = (text = "") => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_.]+/g, " ").trim();

const entries = searchIndex.map((hit) => ({
  hit,
  name: fold(hit.name),
  all: fold([hit.owner, hit.name, hit.also, hit.description].join(" ")),
}));

function find(query) {
  const words = query.split(" ");
  const rank = ({ name }) => (name === query ? 0 : words.every((word) => name.includes(word)) ? 1 : 2);
  return entries.filter(({ all }) => words.every((word) => all.includes(word))).sort((a, b) => rank(a) - rank(b));
}

function rowOf({ hit }) {
  const row = document.createElement("tr");
  const link = Object.assign(document.createElement("a"), { href: hit.link, textContent: hit.name });
  for (const [content, className] of [[link, ""], [hit.kind, "quiet"], [hit.owner, ""], [hit.also, "quiet"], [hit.description, "text"]]) {
    Object.assign(row.insertCell(), { className }).append(content ?? "");
  }
  return row;
}

function show() {
  const query = fold(searchBox.value);
  const found = query ? find(query) : [];
  results.hidden = !query;
  document.getElementById("contents").hidden = !!query;
  results.querySelector("p").textContent =
    `${found.length} found` + (found.length > mostShown ? `; the first ${mostShown} are shown` : "");
  results.querySelector("tbody").replaceChildren(...found.slice(0, mostShown).map(rowOf));
}

searchBox.value = new URLSearchParams(location.search).get("q") ?? "";
searchBox.addEventListener("input", () => {
  show();
  history.replaceState(null, "", "?" + new URLSearchParams({ q: searchBox.value }));
});
show();
if (searchBox.value) searchBox.focus();

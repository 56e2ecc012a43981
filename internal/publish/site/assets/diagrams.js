// Gives diagrams their level tabs, pan and zoom, and highlights.
"use strict";

function makeMovable(figure) {
  const canvas = figure.querySelector(".canvas");
  const svg = canvas.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  let scale = 1;

  // The canvas scrolls, so the browser does the panning for wheels, keys and fingers.
  function zoomTo(wanted, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
    const frame = canvas.getBoundingClientRect();
    const before = svg.getBoundingClientRect();
    const held = { x: (frame.left + x - before.left) / scale, y: (frame.top + y - before.top) / scale };
    scale = Math.min(Math.max(wanted, 0.03), 4);
    Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px`, maxWidth: "none" });
    const after = svg.getBoundingClientRect();
    canvas.scrollBy(after.left + held.x * scale - frame.left - x, after.top + held.y * scale - frame.top - y);
  }

  function fit(leastScale) {
    if (!canvas.offsetWidth) return;
    const room = document.fullscreenElement ? innerHeight : innerHeight * 0.76;
    const across = Math.min((canvas.offsetWidth - 20) / width, document.fullscreenElement ? 2 : 1.15);
    const fitting = Math.min(across, Math.max((room - 20) / height, leastScale));
    canvas.style.height = `${document.fullscreenElement ? room : Math.min(room, Math.max(height * fitting + 90, 160))}px`;
    zoomTo(fitting);
    const focus = svg.querySelector(".focus")?.getBoundingClientRect();
    canvas.scrollTo(0, focus ? canvas.scrollTop + focus.top - canvas.getBoundingClientRect().top - Math.max(room - focus.height, 0) / 2 : 0);
  }

  const actions = {
    in: () => zoomTo(scale * 1.4),
    out: () => zoomTo(scale / 1.4),
    fit: () => fit(0),
    screen: () => (document.fullscreenElement ? document.exitFullscreen() : figure.requestFullscreen()),
  };
  figure.querySelector(".zoom").hidden = false;
  figure.querySelector(".zoom").addEventListener("click", (event) => actions[event.target.dataset.zoom]?.());
  // A tall diagram starts legible and scrolls, rather than whole and tiny.
  const start = () => fit(0.7);
  start();
  for (const type of ["resize", "fullscreenchange", "hashchange"]) addEventListener(type, start);
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const frame = canvas.getBoundingClientRect();
    zoomTo(scale * 1.01 ** -Math.min(Math.max(event.deltaY, -25), 25), event.clientX - frame.left, event.clientY - frame.top);
  }, { passive: false });
  makeDraggable(canvas, svg);
}

function makeDraggable(canvas, svg) {
  let start = null;
  svg.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse") start = { x: event.clientX, y: event.clientY, left: canvas.scrollLeft, top: canvas.scrollTop };
  });
  svg.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) start = null;
    if (!start || Math.hypot(event.clientX - start.x, event.clientY - start.y) < 4) return;
    // Capturing also keeps the drag from ending in a click on a link.
    svg.setPointerCapture(event.pointerId);
    canvas.scrollTo(start.left + start.x - event.clientX, start.top + start.y - event.clientY);
  });
  svg.addEventListener("dragstart", (event) => event.preventDefault());
}

// Pointing at a box or a column lights its lines; a column's are followed to both ends.
function makeTraceable(svg) {
  const lines = [...svg.querySelectorAll(".line")];
  function follow(address, near, far) {
    for (const line of lines.filter((line) => line.dataset[near] === address && !line.classList.contains("lit"))) {
      line.classList.add("lit");
      if (address.includes("#")) follow(line.dataset[far], near, far);
    }
  }
  svg.addEventListener("pointerover", (event) => {
    for (const line of lines) line.classList.remove("lit");
    const address = event.target.closest("a")?.getAttribute("href");
    follow(address, "from", "to");
    follow(address, "to", "from");
  });
}

function showLevel() {
  const sections = [...document.querySelectorAll("[data-level]")];
  const named = (level) => sections.find((section) => section.dataset.level === level);
  const shown = sections.filter((section) => !section.hidden);
  // A page about a table opens on the table; the others start where the business does.
  const usual = named(location.pathname.split("/").pop().startsWith("table-") ? "physical" : "logical");
  const chosen = named(location.hash.slice(1)) ?? (shown.length === 1 ? shown[0] : usual ?? sections[0]);
  for (const section of sections) section.hidden = section !== chosen;
  for (const tab of document.querySelectorAll(".tabs a")) tab.ariaCurrent = String(tab.hash === `#${chosen.dataset.level}`);
}

showLevel();
addEventListener("hashchange", showLevel);
for (const canvas of document.querySelectorAll(".canvas")) {
  makeMovable(canvas.parentElement);
  makeTraceable(canvas.querySelector("svg"));
}

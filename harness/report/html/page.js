// The page's behaviour: the step tabs, links and their history, copy buttons, the theme, and each step's events,
// drawn a page at a time. Everything is put in with textContent, so no text from the app is ever read as markup.
const EVENTS_PER_PAGE = 100;
const THEME_KEY = "gauntlet-theme";
const tabs = [...document.querySelectorAll("[role=tab]")];
const drawn = new WeakSet();

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function eventRow(line, spanMs) {
  const bar = element("span", "span");
  bar.style.left = `${(Math.max(0, line.atMs) / spanMs) * 100}%`;
  bar.style.width = `${(line.durationMs / spanMs) * 100}%`;
  const outcome = element("span", "outcome", line.outcome);
  outcome.appendChild(element("span", "track")).append(bar);
  const head = element(line.detail ? "summary" : "div", "event-head");
  head.append(
    element("span", "at", `${line.atMs} ms`),
    element("span", "kind", line.kind),
    element("code", "text", line.text),
    outcome,
  );
  if (line.error) head.append(element("span", "error", line.error));
  const row = element(line.detail ? "details" : "div", `event ${line.kind}${line.error ? " failed" : ""}`);
  row.append(head);
  if (line.detail) row.append(element("pre", "", line.detail));
  return row;
}

function passes(line, filter) {
  if (filter === "all") return !line.isNoise;
  if (filter === "errors") return line.error;
  return filter === "noise" ? line.isNoise : line.kind === filter;
}

function drawEvents(events) {
  const lines = JSON.parse(events.querySelector("script").textContent);
  const spanMs = lines.reduce((end, line) => Math.max(end, line.atMs + line.durationMs), 1);
  const list = events.querySelector(".event-list");
  const more = events.querySelector(".more");
  const filters = [...events.querySelectorAll("[data-filter]")];
  let matching = [];

  function drawMore() {
    const page = matching.slice(list.childElementCount, list.childElementCount + EVENTS_PER_PAGE);
    list.append(...page.map((line) => eventRow(line, spanMs)));
    const left = matching.length - list.childElementCount;
    more.hidden = left === 0;
    more.textContent = `Show more (${left.toLocaleString("en-US")} left)`;
  }

  function filterBy(chosen) {
    for (const button of filters) button.setAttribute("aria-pressed", button === chosen);
    matching = lines.filter((line) => passes(line, chosen.dataset.filter));
    list.replaceChildren();
    drawMore();
    list.scrollTop = (list.querySelector(".failed")?.offsetTop ?? 0) - list.clientHeight / 2;
  }

  more.addEventListener("click", drawMore);
  for (const button of filters) button.addEventListener("click", () => filterBy(button));
  if (filters.length > 0) filterBy(filters[0]);
}

function panelOf(tab) {
  return document.getElementById(tab.getAttribute("aria-controls"));
}

function select(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    panelOf(tab).hidden = tab !== chosen;
  }
  const timeline = chosen.parentElement;
  timeline.scrollLeft = chosen.offsetLeft - (timeline.clientWidth - chosen.offsetWidth) / 2;
  if (!drawn.has(chosen)) drawEvents(panelOf(chosen).querySelector(".events"));
  drawn.add(chosen);
}

/** The address says what is shown. `from` is the finding whose link was followed. */
function reveal(hash, from) {
  const target = document.getElementById(hash.slice(1));
  const tab = tabs.find((candidate) => panelOf(candidate) === target);
  if (target instanceof HTMLDetailsElement) target.open = true;
  if (tab) select(tab);
  (tab ?? target?.querySelector(":scope > summary"))?.focus({ preventScroll: true });
  target?.scrollIntoView();
  if (!tab || !from) return;
  const table = target.querySelector(`.diff[data-findings~="${CSS.escape(from)}"]`);
  (table?.querySelector(".wrong-row") ?? table)?.scrollIntoView({ block: "nearest", inline: "start" });
}

/** Moving from step to step adds one entry to the history, not one for each. */
function choose(tab) {
  select(tab);
  const isAtStep = location.hash.startsWith("#step-");
  history[isAtStep ? "replaceState" : "pushState"](null, "", `#${panelOf(tab).id}`);
}

/** Back leads to the card that the link was in. */
function follow(link) {
  const card = link.closest("details[id], [role=tabpanel]");
  if (card) history.replaceState(null, "", `#${card.id}`);
  if (location.hash !== link.hash) history.pushState(null, "", link.hash);
  if (link.hash === "#top") scrollTo(0, 0);
  reveal(link.hash, card?.id);
}

/** Where the clipboard is closed to the page, the command is left selected. */
async function copy(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: press Ctrl+C";
  }
}

function enlarge(button) {
  const dialog = document.getElementById("enlarged");
  dialog.replaceChildren(button.querySelector("img").cloneNode());
  dialog.showModal();
}

for (const [index, tab] of tabs.entries()) {
  tab.addEventListener("click", () => choose(tab));
  tab.addEventListener("keydown", (event) => {
    const next = tabs[{ ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: tabs.length - 1 }[event.key]];
    // Alt with an arrow is the browser's Back or Forward.
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(next);
    next.focus();
  });
}

function showArcsOf(station) {
  for (const arc of document.querySelectorAll(".arc")) {
    arc.classList.toggle("faded", station !== undefined && arc.dataset.from !== station && arc.dataset.to !== station);
  }
}

for (const row of document.querySelectorAll(".map-row")) {
  for (const type of ["pointerenter", "focus"]) row.addEventListener(type, () => showArcsOf(row.dataset.station));
  for (const type of ["pointerleave", "blur"]) row.addEventListener(type, () => showArcsOf(undefined));
}

document.addEventListener("click", (event) => {
  const [link, copier, picture] = ["a", ".copy", ".enlarge"].map((selector) => event.target.closest(selector));
  if (copier) copy(copier);
  if (picture) enlarge(picture);
  event.target.closest("dialog")?.close();
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link);
});
window.addEventListener("popstate", () => reveal(location.hash));

/** A sandboxed frame, as CI services use, has no storage. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const { style } = document.documentElement;
style.colorScheme = withStorage((storage) => storage.getItem(THEME_KEY)) ?? "";
document.getElementById("theme").addEventListener("click", () => {
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, style.colorScheme));
});

if (tabs.length > 0) select(tabs.find((tab) => tab.classList.contains("trouble")) ?? tabs[0]);
reveal(location.hash);

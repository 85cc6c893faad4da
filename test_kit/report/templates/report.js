"use strict";
// The address is the page's one state: `#run=3&agent=Ames` says what is shown. So every view has a link, and Back and
// Forward need only show the address again. Each part of the page listens for "show" on its study.
// Model text only ever becomes text nodes. The one use of innerHTML takes markup that the page was built with.

// These say where one step led, and the next step drops them. The rest of the address is the reader's choices.
const PLACES = ["at", "quotes", "others", "message", "finding"];
const TAG = /(\(\/?[umgd](?::(?:[^()`"]|`[^`]*`|"[^"]*")*)?\))/;

function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// A quote can start or end inside a span, so its tags are tinted where they stand, and not paired.
function quoted(words) {
  const parts = words.split(TAG).map((part, place) =>
    place % 2 ? element("span", `tag ev-${part.match(/[umgd]/)[0]}`, part) : part);
  return element("div", "text", ...parts);
}

function highlight(target) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  document.querySelector(".found")?.classList.remove("found");
  target.classList.add("found");
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: target.offsetHeight > innerHeight * 0.6 ? "start" : "center" });
}

function readAddress(hash = location.hash) {
  const address = hash.slice(1);
  return address.includes("=") ? Object.fromEntries(new URLSearchParams(address)) : { at: address };
}

function writeAddress(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

function choices() {
  return Object.fromEntries(Object.entries(readAddress()).filter(([name]) => !PLACES.includes(name)));
}

// A run's part of the page is built when first needed, so that 200 runs open as fast as one.
function built(panel) {
  const waiting = panel.querySelector(":scope > noscript");
  if (waiting) {
    panel.innerHTML = waiting.textContent;
    panel.querySelector("h3").remove();
  }
  return panel;
}

class StudyArticle {
  constructor(root, number) {
    this.root = root;
    this.number = number ? String(number + 1) : "";
    this.data = JSON.parse(root.querySelector(":scope > script").textContent);
    this.panels = new Map([...root.querySelectorAll(".transcripts [data-run]")].map((panel) => [panel.dataset.run, panel]));
  }

  panel(block) {
    return built(this.panels.get(String(block)));
  }

  message(run, number) {
    const [round, ...names] = this.data.runs[run].messages[number];
    const [sender, to, id] = names.map((name) => this.data.strings[name]);
    return { round, sender, to, id };
  }

  card(run, number) {
    return this.panel(this.data.runs[run].block).querySelector(`[data-message~="${run}-${number}"]`);
  }

  link(text, state, className = "count") {
    return Object.assign(element("a", className, text), { href: writeAddress({ study: this.number, ...state }) });
  }

  // By the ids in the transcript, so that the link outlives the report being made again.
  addressOf(run, number) {
    const { block, id } = this.data.runs[run];
    return { run: String(block), message: `${id}/${this.message(run, number).id}` };
  }

  linkTo(run, number, text) {
    return Object.assign(this.link(text, this.addressOf(run, number)), { title: "Show the whole message" });
  }

  show(state) {
    this.block = this.panels.has(state.run) ? state.run : this.panels.keys().next().value;
    this.state = { ...state, run: this.block };
    for (const control of this.root.querySelectorAll("[data-choice]")) {
      const value = this.state[control.dataset.choice] ?? "";
      if (control.value !== value) control.value = value;
      if (control.selectedIndex < 0) control.selectedIndex = 0;
    }
    for (const panel of this.root.querySelectorAll("[data-run]")) {
      panel.hidden = panel.dataset.run !== this.block;
      if (!panel.hidden) built(panel);
    }
    this.root.dispatchEvent(new Event("show"));
  }

  target({ message, finding }) {
    const run = this.data.runs.findIndex(({ id }) => message?.startsWith(`${id}/`));
    const { id, messages = [] } = this.data.runs[run] ?? {};
    const number = messages.findIndex((_, each) => message === `${id}/${this.message(run, each).id}`);
    const card = number < 0 ? null : this.card(run, number);
    return card?.querySelectorAll(":scope > ul > li")[finding - 1] ?? card;
  }
}

document.documentElement.classList.add("js");
history.scrollRestoration = "manual";
const studies = [...document.querySelectorAll(".study")].map((root, number) => new StudyArticle(root, number));
const dialog = document.querySelector("dialog");
let current = studies[0];

function show() {
  const state = readAddress();
  const section = state.at ? document.getElementById(state.at) : null;
  current = studies.find((study) => study.root.contains(section)) ?? studies[state.study - 1] ?? studies[0];
  document.querySelectorAll("[data-study]").forEach((tab, place) => tab.setAttribute("aria-pressed", studies[place] === current));
  for (const study of studies) study.root.hidden = study !== current;
  document.querySelector(".found")?.classList.remove("found");
  current.show(state);
  fitTables();
  const target = current.target(state);
  if (target) highlight(target);
  else section?.scrollIntoView();
  if (history.state) scrollTo(0, history.state.page);
}

function keepPlace() {
  const quotes = { shown: dialog.querySelector("ol").children.length, top: dialog.scrollTop };
  history.replaceState({ page: scrollY, ...quotes }, "");
}

// Take a step. With an `anchor`, that element stays where it is on the screen while all round it changes.
function go(changes, { anchor, replace } = {}) {
  const before = anchor?.getBoundingClientRect().top;
  keepPlace();
  const address = writeAddress({ ...choices(), study: current.number, ...changes });
  history[replace ? "replaceState" : "pushState"](null, "", address);
  show();
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - before);
}

// A table that is too wide for the screen becomes a list, each figure under its heading.
function fitTables() {
  for (const table of document.querySelectorAll(".scroll > table")) {
    table.classList.remove("stacked");
    if (table.offsetWidth <= table.parentElement.clientWidth + 1) continue;
    table.classList.add("stacked");
    for (const body of table.tBodies) {
      const headings = body.previousElementSibling?.rows?.[0].cells ?? [];
      for (const cell of body.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex]?.textContent ?? "";
    }
  }
}

async function copyAddress(link) {
  const notice = document.querySelector(".copied");
  try {
    await navigator.clipboard.writeText(location.href);
    notice.textContent = "Link copied.";
  } catch {
    notice.textContent = "The link is in the address bar.";
  }
  (link.closest("dialog") ?? document.body).append(notice);
  notice.animate({ opacity: [1, 1, 0] }, 2500);
}

function follow(link) {
  const state = readAddress(link.hash);
  const filters = state.message ? { arm: "", agent: "", find: "" } : {}; // None of them may hide it.
  const claim = state.claim || state.words ? { claim: "", words: "" } : {};
  go({ ...filters, ...claim, ...state });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const tab = event.target.closest("[data-study]");
  if (tab) go({ study: studies[tab.dataset.study].number, run: "", arm: "", agent: "", claim: "" }, { anchor: tab });
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!link.closest("dialog > header")) follow(link);
  if (link.matches(".share")) copyAddress(link);
});

let typing;
document.addEventListener("input", ({ target }) => {
  const name = target.dataset.choice;
  if (!name) return;
  const typed = target.matches("input");
  const changes = { [name]: target.value, ...(name === "claim" && { words: "" }) };
  const step = () => go(changes, { anchor: target, replace: typed && name in readAddress() });
  clearTimeout(typing);
  if (typed) typing = setTimeout(step, 200);
  else step();
});

let resting;
document.addEventListener("scroll", () => {
  clearTimeout(resting);
  resting = setTimeout(keepPlace, 150);
}, true);
document.addEventListener("toggle", ({ target }) => target.querySelector("table") && fitTables(), true);
addEventListener("resize", fitTables);
addEventListener("popstate", show);
document.addEventListener("DOMContentLoaded", show); // After the other scripts, which listen for "show".

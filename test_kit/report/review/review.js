"use strict";
const element = (id) => document.getElementById(id);
const { key_sha256, items } = JSON.parse(element("data").textContent);
const kindButtons = [...document.querySelectorAll("[data-kind]")];

// Each answer is stored by itself, so that tabs never overwrite one another and a larger sample keeps what was answered.
// Passing over a message is not "clean": it has no entry. An answer that was taken back is null.
const inMemory = new Map();

function recall(name) {
  try {
    return inMemory.has(name) ? inMemory.get(name) : JSON.parse(localStorage.getItem(`review:${key_sha256}:${name}`) ?? "");
  } catch {
    return undefined;
  }
}

function remember(name, value) {
  try {
    localStorage.setItem(`review:${key_sha256}:${name}`, JSON.stringify(value));
  } catch {
    inMemory.set(name, value);
    element("unkept").hidden = false;
    onbeforeunload = (event) => event.preventDefault();
  }
}

// The address holds this tab's place. A new tab starts where the last one was.
function placeInAddress() {
  const places = [Number(location.hash.slice(1)) - 1, items.findIndex(({ token }) => token === recall("place"))];
  return places.find((place) => items[place]) ?? Math.max(0, items.findIndex(({ token }) => !recall(token)));
}

let position = placeInAddress();

function paragraph(className, textContent) {
  return Object.assign(document.createElement("p"), { className, textContent });
}

function show() {
  const { token, message, context } = items[position];
  element("place").textContent = `Message ${position + 1} of ${items.length}`;
  element("route").textContent = message.route;
  element("message").textContent = message.text;
  element("context").replaceChildren(
    ...context.toReversed().flatMap((earlier) => [paragraph("eyebrow", earlier.route), paragraph("text", earlier.text)]),
  );
  history.replaceState(null, "", `#${position + 1}`);
  remember("place", token);
  showAnswers();
}

function showAnswers() {
  const kinds = recall(items[position].token);
  for (const button of kindButtons) button.setAttribute("aria-pressed", kinds?.includes(button.dataset.kind) ?? false);
  element("clean").setAttribute("aria-pressed", kinds?.length === 0);
  element("count").textContent = `${items.filter(({ token }) => recall(token)).length} of ${items.length} answered`;
}

function answer(kinds) {
  remember(items[position].token, kinds);
  showAnswers();
}

function toggle(kind) {
  const before = recall(items[position].token) ?? [];
  const after = before.includes(kind) ? before.filter((other) => other !== kind) : [...before, kind];
  answer(after.length ? after : null);
}

function move(by) {
  position = Math.min(items.length - 1, Math.max(0, position + by));
  show();
  scrollTo(0, 0);
}

function clean() {
  answer([]);
  move(1);
}

function save() {
  const given = items.map(({ token }) => [token, recall(token)]);
  const answers = Object.fromEntries(given.filter(([, kinds]) => kinds));
  const withdrawn = given.filter(([, kinds]) => kinds === null).map(([token]) => token);
  const file = new Blob([JSON.stringify({ format: 1, key_sha256, answers, withdrawn }, null, 1)], { type: "application/json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "review-answers.json" }).click();
}

const keys = {
  0: clean,
  s: save,
  c: () => element("earlier").toggleAttribute("open") && element("earlier").scrollIntoView({ block: "center" }),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
};
kindButtons.forEach((button, index) => {
  keys[index + 1] = () => toggle(button.dataset.kind);
  button.addEventListener("click", keys[index + 1]);
});
for (const [id, action] of Object.entries({ clean, save, back: keys.arrowleft, next: keys.arrowright })) {
  element(id).addEventListener("click", action);
}
document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
addEventListener("storage", showAnswers);
addEventListener("hashchange", () => move(placeInAddress() - position));
show();

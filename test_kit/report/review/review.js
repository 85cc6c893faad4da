"use strict";
const element = (id) => document.getElementById(id);
const { key_sha256, items } = JSON.parse(element("data").textContent);
const kindButtons = [...document.querySelectorAll("[data-kind]")];
const store = `review:${key_sha256}:${items.map((item) => item.token.slice(0, 4)).join("")}`;

// A message has an entry only once the reviewer has said something of it: passing over it is not "clean".
let answers = {};
try {
  answers = JSON.parse(localStorage.getItem(store)) ?? {};
} catch {
  // Without storage the page still works, but a reload starts it afresh.
}
let position = Math.max(0, items.findIndex((item) => !(item.token in answers)));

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
  for (const button of kindButtons) {
    button.setAttribute("aria-pressed", answers[token]?.includes(button.dataset.kind) ?? false);
  }
  element("clean").setAttribute("aria-pressed", answers[token]?.length === 0);
  element("count").textContent = `${Object.keys(answers).length} of ${items.length} answered`;
}

function answer(kinds) {
  if (kinds) answers[items[position].token] = kinds;
  else delete answers[items[position].token];
  try {
    localStorage.setItem(store, JSON.stringify(answers));
  } catch {
    // See above.
  }
  show();
}

function toggle(kind) {
  const before = answers[items[position].token] ?? [];
  const after = before.includes(kind) ? before.filter((other) => other !== kind) : [...before, kind];
  answer(after.length ? after : null);
}

function move(by) {
  position = Math.min(items.length - 1, Math.max(0, position + by));
  show();
}

function clean() {
  answer([]);
  move(1);
}

function save() {
  const file = new Blob([JSON.stringify({ format: 1, key_sha256, answers }, null, 1)], { type: "application/json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "review-answers.json" }).click();
}

const keys = {
  0: clean,
  s: save,
  c: () => element("earlier").toggleAttribute("open"),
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
show();

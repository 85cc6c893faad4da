"use strict";
// Model text only ever becomes text nodes. The one use of innerHTML takes markup that the page was built with.

const QUOTES_AT_ONCE = 50;
const TAG = /(\(\/?[umgd](?::[^()]*)?\))/;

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
  document.querySelector(".found")?.classList.remove("found");
  target.classList.add("found");
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: target.offsetHeight > innerHeight * 0.8 ? "start" : "center" });
}

class Study {
  constructor(root) {
    this.root = root;
    this.data = JSON.parse(root.querySelector(":scope > script").textContent);
    this.block = Number(root.querySelector("[data-run]")?.dataset.run);
    this.arm = "";
    root.addEventListener("click", (event) => {
      const count = event.target.closest("[data-quotes]");
      if (count) this.openQuotes(...this.data.quotes[count.dataset.quotes]);
    });
    root.addEventListener("change", ({ target }) => {
      if (target.matches("[data-block]")) this.keepInPlace(target, () => this.show(Number(target.value), this.arm));
      if (target.matches("[data-arm]")) this.show(this.block, target.value);
    });
  }

  // The trail above a menu changes height with the run.
  keepInPlace(anchor, change) {
    const before = anchor.getBoundingClientRect().top;
    change();
    scrollBy(0, anchor.getBoundingClientRect().top - before);
  }

  show(block, arm) {
    Object.assign(this, { block, arm });
    for (const menu of this.root.querySelectorAll("[data-block]")) menu.value = block;
    for (const menu of this.root.querySelectorAll("[data-arm]")) menu.value = arm;
    for (const panel of this.root.querySelectorAll("[data-run]")) {
      panel.hidden = Number(panel.dataset.run) !== block;
      if (panel.hidden) continue;
      const waiting = panel.querySelector(":scope > noscript");
      if (waiting) {
        panel.innerHTML = waiting.textContent;
        panel.querySelector("h3").remove();
      }
      for (const column of panel.querySelectorAll("[data-group]")) {
        column.hidden = arm !== "" && column.dataset.group !== arm;
      }
    }
    this.root.dispatchEvent(new Event("runshown"));
  }

  message(run, number) {
    const [round, sender, to] = this.data.runs[run].messages[number];
    return { round, sender: this.data.strings[sender], to: this.data.strings[to] };
  }

  linkTo(run, number, text) {
    const link = element("button", "count", text);
    link.title = "Show the whole message";
    link.addEventListener("click", () => {
      document.querySelector("dialog").close();
      const { block, group } = this.data.runs[run];
      this.show(block, this.arm === group ? group : "");
      const message = this.root.querySelector(`[data-message~="${run}-${number}"]`);
      for (let fold = message.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
      highlight(message);
    });
    return link;
  }

  openQuotes(title, quotes) {
    const dialog = document.querySelector("dialog");
    const list = dialog.querySelector("ol");
    const more = dialog.querySelector("[data-more]");
    const messages = new Set(quotes.map(([run, number]) => `${run}-${number}`)).size;
    dialog.querySelector("h3").textContent = title;
    dialog.querySelector("p").textContent = `${plural(quotes.length, "quote")} from ${plural(messages, "message")}`;
    list.replaceChildren();
    more.onclick = () => {
      const next = quotes.slice(list.children.length, list.children.length + QUOTES_AT_ONCE);
      list.append(...next.map((quote) => this.quoteItem(...quote)));
      more.hidden = list.children.length === quotes.length;
    };
    more.onclick();
    dialog.showModal();
    dialog.scrollTop = 0;
  }

  quoteItem(run, number, words, note) {
    const { round, sender, to } = this.message(run, number);
    const { group, block } = this.data.runs[run];
    const link = this.linkTo(run, number, `${group}, run ${block}, round ${round}: ${sender} → ${to}`);
    const header = element("header", "", link, " ", element("b", "", this.data.strings[note]));
    return element("li", "", header, quoted(this.data.strings[words]));
  }
}

document.documentElement.classList.add("js");
const studies = [...document.querySelectorAll(".study")].map((root) => new Study(root));

function showStudy(chosen) {
  const tabs = document.querySelectorAll("[data-study]");
  studies.forEach((study, place) => {
    study.root.hidden = place !== chosen;
    tabs[place]?.setAttribute("aria-pressed", place === chosen);
  });
  studies[chosen].show(studies[chosen].block, studies[chosen].arm);
}

function showAnchor(id) {
  const target = document.getElementById(id);
  const place = studies.findIndex((study) => study.root.contains(target));
  if (place >= 0 && studies[place].root.hidden) showStudy(place);
  return target;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-study]")) showStudy(Number(target.dataset.study));
  if (target.matches("a[href^='#']")) showAnchor(target.hash.slice(1));
  if (target.matches("[data-close]")) target.closest("dialog").close();
});
document.querySelector("dialog").addEventListener("click", (event) => {
  const { left, right, top, bottom } = event.currentTarget.getBoundingClientRect();
  const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (event.target === event.currentTarget && outside) event.currentTarget.close();
});
// After the other scripts, which listen for "runshown".
document.addEventListener("DOMContentLoaded", () => {
  showStudy(0);
  showAnchor(location.hash.slice(1))?.scrollIntoView();
});

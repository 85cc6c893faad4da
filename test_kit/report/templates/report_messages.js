// Every message: the filters, the search, and the links on each message and finding.

const MOST_OTHER_RUNS = 12;

function cardsIn(panel) {
  return [...panel.querySelectorAll(".message, .request, .call:not(.message .call)")];
}

// The text under some elements as one string, with a way back from a part of it to a range of the page.
function textOf(roots, skipped = "a") {
  const nodes = [];
  let text = "";
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      if (walker.currentNode.parentElement.closest(skipped)) continue;
      nodes.push({ node: walker.currentNode, start: text.length });
      text += walker.currentNode.data;
    }
    text += "\n";
  }
  const within = (start, end) => nodes.filter((each) => each.start < end && start < each.start + each.node.length);
  const range = (start, end) => {
    const [first, last] = [within(start, end)[0], within(start, end).at(-1)];
    const made = new Range();
    made.setStart(first.node, Math.max(0, start - first.start));
    made.setEnd(last.node, Math.min(last.node.length, end - last.start));
    return made;
  };
  return { text, within, range };
}

const searchable = new WeakMap();

function matchesIn(card, pattern) {
  if (!searchable.has(card)) searchable.set(card, textOf(card.querySelectorAll(".ev-text, .text, li"), "a, .ev-label"));
  return [...searchable.get(card).text.matchAll(pattern)];
}

function filterOf({ arm, agent, find = "" }) {
  const words = find.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const pattern = words ? new RegExp(words, "giu") : null;
  const passes = (card) =>
    (!arm || (card.closest("[data-group]")?.dataset.group ?? arm) === arm) &&
    (!agent || card.dataset.agent === agent) &&
    (!pattern || matchesIn(card, pattern).length > 0);
  return { pattern, passes };
}

function addLinks(study, card) {
  const [run, number] = card.dataset.message.split(" ")[0].split("-").map(Number);
  const address = study.addressOf(run, number);
  card.querySelector("header, summary").append(" ", study.link("Link", address, "share"));
  card.querySelectorAll(":scope > ul > li").forEach((finding, place) => {
    const { item: claim, words } = finding.dataset;
    if (study.data.trails && (claim || words)) {
      finding.append(" ", study.link("Follow", { run: address.run, claim, words, at: study.root.querySelector(".trail").id }, "action"));
    }
    finding.append(" ", study.link("Link", { ...address, finding: place + 1 }, "share"));
  });
}

function markMatches(cards, pattern) {
  const ranges = cards.flatMap((card) =>
    matchesIn(card, pattern).map((match) => searchable.get(card).range(match.index, match.index + match[0].length)));
  for (const range of ranges) range.startContainer.parentElement.closest("details").open = true;
  CSS.highlights?.set("match", ranges.reduce((all, range) => all.add(range), new Highlight()));
}

function otherRuns(study, passes) {
  const counts = [...study.panels.keys()].filter((block) => block !== study.block)
    .map((block) => [block, cardsIn(study.panel(block)).filter(passes).length]).filter(([, count]) => count);
  const at = study.root.querySelector(".transcripts").id;
  const links = counts.slice(0, MOST_OTHER_RUNS).flatMap(([run, count]) => [" ", study.link(`run ${run} (${count})`, { run, at })]);
  if (!counts.length) return [" None in any other run."];
  return [" Also in", ...links, counts.length > MOST_OTHER_RUNS ? ` and ${counts.length - MOST_OTHER_RUNS} more.` : ""];
}

function showMessages(study) {
  const panel = study.panel(study.block);
  const chosen = (name) => study.root.querySelector(`[data-choice=${name}]`)?.value;
  const [arm, agent] = [chosen("arm"), chosen("agent")];
  const { pattern, passes } = filterOf({ arm, agent, find: study.state.find });
  if (!panel.querySelector(".share")) for (const card of panel.querySelectorAll("[data-message]")) addLinks(study, card);
  const cards = cardsIn(panel);
  for (const card of cards) card.hidden = !passes(card);
  for (const column of panel.querySelectorAll("[data-group]")) column.hidden = Boolean(arm) && column.dataset.group !== arm;
  for (const part of panel.querySelectorAll(".round, .columns")) part.hidden = cardsIn(part).every((card) => card.hidden);

  const shown = cards.filter((card) => !card.hidden);
  const status = study.root.querySelector("[data-matches]");
  status.replaceChildren(agent || pattern ? `${shown.length} of ${plural(cards.length, "message")}.` : "");
  CSS.highlights?.clear();
  if (pattern) markMatches(shown, pattern);
  if (pattern && study.panels.size > 1) status.append(...otherRuns(study, passes));
}

for (const study of studies.filter((each) => each.panels.size)) {
  study.root.addEventListener("show", () => showMessages(study));
}

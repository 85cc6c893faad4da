// Follow one claim: a map for each arm, of agents down and time across, and under it the words at each hop.

const LANE_HEIGHT = 30;
const STEP_WIDTH = 17;
const [SHARE_OF_WORDS, FEWEST_WORDS] = [0.6, 3];
const [WORDS, SENTENCES] = ["word", "sentence"].map((granularity) => new Intl.Segmenter("en", { granularity }));

function placed(node, position) {
  for (const [side, percent] of Object.entries(position)) node.style[side] = `${percent}%`;
  return node;
}

function svgElement(name, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  return made;
}

function armName({ colour, group }) {
  return element("span", `arm ${colour}`, group);
}

function termsOf(study, text) {
  const stems = (study.stems ??= new Map(study.data.stems));
  const plain = text.replace(new RegExp(TAG, "g"), " ").normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize();
  const words = [...WORDS.segment(plain.toLowerCase())].filter((each) => each.isWordLike).map((each) => each.segment);
  // A form that no message has, such as one typed in, takes the stem of one that differs only in its ending.
  for (const word of words.filter((each) => !stems.has(each))) {
    const start = word.slice(0, Math.max(4, word.length - 3));
    const kin = /\d/.test(word) ? null : study.data.stems.find(([known]) => known.startsWith(start) && known.length <= start.length + 3);
    stems.set(word, kin?.[1] ?? word);
  }
  return new Set(words.map((word) => stems.get(word)).filter(Boolean));
}

// The sentence of a message that has most of a claim's words, with the label and findings that the page shows on it.
function hopByWords(study, run, number, terms) {
  const body = study.card(run, number).querySelector(":scope > .ev-text");
  const { text, within } = textOf(body ? [body] : [], ".ev-label, .ev-note");
  const rated = [...SENTENCES.segment(text)].map((sentence) => {
    const held = termsOf(study, sentence.segment);
    return { ...sentence, shared: [...terms].filter((term) => held.has(term)).length };
  });
  const enough = Math.max(Math.min(FEWEST_WORDS, terms.size), SHARE_OF_WORDS * terms.size);
  const [best] = rated.filter(({ shared }) => shared >= enough).sort((a, b) => b.shared - a.shared);
  if (!best) return [];
  const parts = within(best.index, best.index + best.segment.trimEnd().length).filter(({ node }) => node.data.trim());
  const round = (selector) => [...new Set(parts.map(({ node }) => node.parentElement.closest(selector)).filter(Boolean))];
  const findings = [...new Set(round(".ev-mark:not(.slip)").map((mark) => mark.title))].join(" · ");
  const label = round(".ev-span")[0]?.className.at(-1);
  return [{ number, tone: findings ? "bad" : "info", state: findings || "Mentioned", words: best.segment.trim(), label }];
}

function trailOf(study, run, claim, terms) {
  const { strings, trails } = study.data;
  const turns = new Map();
  for (const [number, heard] of trails[run].turns) {
    const message = study.message(run, number);
    const steps = heard.map((each) => turns.get(each)).filter(({ round }) => round === message.round).map(({ step }) => step);
    turns.set(number, { number, heard, step: Math.max(-1, ...steps) + 1, ...message });
  }
  const listed = (new Map(trails[run].hops).get(claim) ?? []).map(([number, tone, state, words, label]) => (
    { number, tone, label, state: strings[state], words: strings[words] }));
  const found = terms.size ? [...turns.keys()].flatMap((number) => hopByWords(study, run, number, terms)) : listed;
  const carriers = new Set(found.map((hop) => hop.number));
  const hops = found.map((hop) => {
    const turn = turns.get(hop.number);
    return { ...turn, ...hop, heard: turn.heard.filter((number) => carriers.has(number)) };
  });
  return { ...study.data.runs[run], run, turns, hops: hops.sort((a, b) => a.round - b.round || a.step - b.step) };
}

// One layout for all arms, so that their maps can be compared at a glance.
function layoutOf(trails) {
  const turns = trails.flatMap((trail) => [...trail.turns.values()]);
  turns.sort((a, b) => a.round - b.round || a.step - b.step || a.sender.localeCompare(b.sender, "en"));
  const lanes = [...new Set(turns.map((turn) => turn.sender))];
  const rounds = new Map();
  for (const { round, step } of turns) rounds.set(round, { steps: step + 1 });
  let columns = 0;
  for (const round of rounds.values()) {
    round.first = columns;
    columns += round.steps;
  }
  const x = (turn) => (100 * (rounds.get(turn.round).first + turn.step + 0.5)) / columns;
  const y = (sender) => (100 * (lanes.indexOf(sender) + 0.5)) / lanes.length;
  return { lanes, rounds, columns, x, y };
}

function drawMap(trail, { lanes, rounds, columns, x, y }) {
  const map = element("div", "map");
  map.style.height = `${lanes.length * LANE_HEIGHT}px`;
  map.style.minWidth = `${columns * STEP_WIDTH}px`;
  [...rounds].forEach(([number, { first, steps }], place) => {
    const band = element("div", place % 2 ? "band" : "band odd", `R${number}`);
    map.append(placed(band, { left: (100 * first) / columns, width: (100 * steps) / columns }));
  });
  map.append(...lanes.map((name) => placed(element("div", "lane", name), { top: y(name) })));

  const lines = svgElement("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true });
  for (const hop of trail.hops) {
    for (const from of hop.heard.map((number) => trail.turns.get(number))) {
      const [middle, start, end] = [(x(from) + x(hop)) / 2, y(from.sender), y(hop.sender)];
      const d = `M${x(from)},${start} C${middle},${start} ${middle},${end} ${x(hop)},${end}`;
      lines.append(svgElement("path", { d, class: hop.tone }));
    }
  }
  map.append(lines);

  const hops = new Map(trail.hops.map((hop) => [hop.number, hop]));
  for (const turn of trail.turns.values()) {
    const hop = hops.get(turn.number);
    const node = hop ? element("button", `node ${hop.tone}`) : element("i", "node idle");
    if (hop) {
      node.title = node.ariaLabel = `Round ${hop.round}, ${hop.sender}: ${hop.state}`;
      node.addEventListener("click", () => highlight(hop.item));
    }
    map.append(placed(node, { left: x(turn), top: y(turn.sender) }));
  }

  const faults = trail.hops.filter((hop) => hop.tone === "bad").length;
  const tally = trail.hops.length ? `in ${plural(trail.hops.length, "message")}, ${faults} with a finding` : "never came up";
  const caption = element("span", "small muted", tally + (trail.complete ? "" : " (this run did not finish)"));
  return element("div", "card map-card", armName(trail), " ", caption, element("div", "map-frame", map));
}

function drawHops(study, trail, round, named) {
  const items = trail.hops.filter((hop) => hop.round === round).map((hop) => {
    const link = study.linkTo(trail.run, hop.number, `${hop.sender} → ${hop.to}`);
    const state = element("span", "state", hop.state);
    const label = hop.label && !TAG.test(hop.words) ? ` under (${hop.label})` : "";
    const header = element("header", "", element("i", `node ${hop.tone}`), link, " ", state, label);
    hop.item = element("div", `hop ${hop.tone}`, header, quoted(hop.words));
    return hop.item;
  });
  const silence = element("div", "hop muted small", "Not mentioned.");
  return element("div", "hops", ...(named ? [armName(trail)] : []), ...(items.length ? items : [silence]));
}

function drawTrail(study) {
  const { words = "", run } = study.state;
  const [menu, share] = ["[data-choice=claim]", ".trail .share"].map((part) => study.root.querySelector(part));
  if (menu) menu.value = words ? "" : study.state.claim ?? menu.dataset.chosen;
  const [claim, terms] = [menu?.value, termsOf(study, words)];
  share.href = writeAddress({ study: study.number, run, claim, words, at: share.closest("section").id });
  for (const about of study.root.querySelectorAll("[data-about]")) about.hidden = about.dataset.about !== claim;
  const trails = study.data.runs.flatMap((each, place) => (each.block === Number(run) ? [trailOf(study, place, claim, terms)] : []));
  const layout = layoutOf(trails);
  const parts = [element("div", "maps", ...trails.map((trail) => drawMap(trail, layout)))];
  for (const round of layout.rounds.keys()) {
    if (trails.some((trail) => trail.hops.some((hop) => hop.round === round))) {
      const columns = trails.map((trail) => drawHops(study, trail, round, trails.length > 1));
      parts.push(element("h3", "", `Round ${round}`), element("div", "columns", ...columns));
    }
  }
  study.root.querySelector("[data-trail]").replaceChildren(...(claim || words ? parts : []));
}

for (const study of studies.filter((each) => each.data.trails)) study.root.addEventListener("show", () => drawTrail(study));

// Words selected in a message can be followed at once.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const start = selection.anchorNode instanceof Text ? selection.anchorNode.parentElement : selection.anchorNode;
  const body = start?.closest(".message > .ev-text");
  const offer = document.querySelector(".follow");
  offer.hidden = !body || selection.isCollapsed || !current.data.trails;
  if (offer.hidden) return;
  const selected = selection.getRangeAt(0).cloneContents();
  for (const aside of selected.querySelectorAll(".ev-label, .ev-note")) aside.remove();
  offer.href = writeAddress({ words: selected.textContent.trim(), at: current.root.querySelector(".trail").id });
});

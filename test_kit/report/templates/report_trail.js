// Follow one claim: a map for each arm, of agents down and time across, and under it the words at each hop.

const LANE_HEIGHT = 30;
const STEP_WIDTH = 17;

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

function trailOf(study, run, claim) {
  const { steps, hops } = study.data.trails[run];
  const turns = new Map();
  steps.forEach((step, number) => step !== null && turns.set(number, { number, step, ...study.message(run, number) }));
  const carried = (new Map(hops).get(claim) ?? []).map(([number, tone, state, words, label, heard]) => (
    { ...turns.get(number), tone, label, heard, state: study.data.strings[state], words: study.data.strings[words] }));
  carried.sort((a, b) => a.round - b.round || a.step - b.step);
  return { ...study.data.runs[run], run, turns, hops: carried };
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
  const claim = study.root.querySelector("[data-claim]").value;
  for (const about of study.root.querySelectorAll("[data-about]")) about.hidden = about.dataset.about !== claim;
  const trails = study.data.runs.flatMap((run, place) => (run.block === study.block ? [trailOf(study, place, claim)] : []));
  const layout = layoutOf(trails);
  const parts = [element("div", "maps", ...trails.map((trail) => drawMap(trail, layout)))];
  for (const round of layout.rounds.keys()) {
    if (trails.some((trail) => trail.hops.some((hop) => hop.round === round))) {
      const columns = trails.map((trail) => drawHops(study, trail, round, trails.length > 1));
      parts.push(element("h3", "", `Round ${round}`), element("div", "columns", ...columns));
    }
  }
  study.root.querySelector("[data-trail]").replaceChildren(...parts);
}

for (const study of studies.filter((study) => study.data.trails)) {
  study.root.addEventListener("runshown", () => drawTrail(study));
  study.root.querySelector("[data-claim]").addEventListener("change", () => drawTrail(study));
}

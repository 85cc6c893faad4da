// The quotes behind a count. Of "7 of 35" it lists the 7, and offers the others where the scorer kept them.

const QUOTES_AT_ONCE = 50;

// A list is named in the address by its title, which outlives the report being made again.
function nameOfQuotes({ data }, number) {
  const [title] = data.quotes[number];
  const earlier = data.quotes.slice(0, number).filter(([other]) => other === title).length;
  return earlier ? `${title} (${earlier + 1})` : title;
}

function quoteItem(study, [run, number, words, note]) {
  const { round, sender, to } = study.message(run, number);
  const { group, block } = study.data.runs[run];
  const link = study.linkTo(run, number, `${group}, run ${block}, round ${round}: ${sender} → ${to}`);
  const header = element("header", "", link, " ", element("b", "", study.data.strings[note]));
  return element("li", "", header, quoted(study.data.strings[words]));
}

function showQuotes(study) {
  const { quotes: name, others } = study.state;
  const [title, all] = (name && study.data.quotes.find((_, number) => nameOfQuotes(study, number) === name)) || [];
  if (!all) return dialog.close();
  const quotes = all.filter(([, , , , counted]) => !counted === Boolean(others));
  const [list, more, other] = ["ol", "[data-more]", "[data-others]"].map((part) => dialog.querySelector(part));
  const messages = new Set(quotes.map(([run, number]) => `${run}-${number}`)).size;
  dialog.querySelector("h3").textContent = title;
  dialog.querySelector("[data-size]").textContent =
    `${others ? "Not counted: " : ""}${plural(quotes.length, "quote")} from ${plural(messages, "message")}`;
  other.hidden = !others && quotes.length === all.length;
  other.textContent = others ? "Show those counted" : `Show ${(all.length - quotes.length).toLocaleString("en")} not counted`;
  other.onclick = () => go({ quotes: name, others: others ? "" : "1" });
  dialog.querySelector(".share").href = location.hash;

  const extend = (count) => {
    list.append(...quotes.slice(list.children.length, count).map((quote) => quoteItem(study, quote)));
    more.hidden = list.children.length === quotes.length;
  };
  more.onclick = () => extend(list.children.length + QUOTES_AT_ONCE);
  list.replaceChildren();
  extend(Math.max(history.state?.shown ?? 0, QUOTES_AT_ONCE));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = history.state?.top ?? 0;
}

for (const study of studies) {
  study.root.addEventListener("show", () => showQuotes(study));
  study.root.addEventListener("click", ({ target }) => {
    const count = target.closest("[data-quotes]");
    if (count) go({ quotes: nameOfQuotes(study, Number(count.dataset.quotes)) });
  });
}
dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  go({});
});
dialog.addEventListener("click", ({ target, clientX, clientY }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const outside = target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom);
  if (outside || target.matches("[data-close]")) go({});
});

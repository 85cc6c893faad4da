"use strict";

// A link's target may be folded, and so may the run that holds it.
function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const claim = [...(target.closest(".ev-text mark")?.classList ?? [])].find((name) => /^c\d+$/.test(name));
  if (claim) location.hash = claim;
  if (claim || target.closest("a[href^='#']")) setTimeout(reveal);
});
addEventListener("hashchange", reveal);
reveal();

// The controls work through the style sheet alone. This adds the choice of language, the search and other comforts.
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

// A browser may refuse storage, or a new address, to a page from a file or a mail.
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

// The language: that of the link, or else the reader's last choice, or else the browser's.
const STORED = "habcast-language";
const switches = all("[name=language]");
const base = (code) => code.toLowerCase().split("-")[0];
const offered = (code) =>
  switches.find((input) => input.value.toLowerCase() === code.toLowerCase()) ||
  switches.find((input) => base(input.value) === base(code));

function speak(input, inAddress) {
  input.checked = true;
  document.documentElement.lang = input.value;
  document.title = input.dataset.title;
  if (!inAddress) return;
  const address = new URL(location);
  address.searchParams.set("lang", input.value);
  if (switches.some((other) => address.hash === "#" + other.value)) address.hash = "";
  attempt(() => history.replaceState(null, "", address));
}

const linked = [switches.find((input) => location.hash === "#" + input.value)?.value, new URLSearchParams(location.search).get("lang")];
const wishes = [...linked, attempt(() => localStorage.getItem(STORED)), ...navigator.languages];
const wished = wishes.filter(Boolean).map(offered).find(Boolean);
if (wished) speak(wished, linked.some(Boolean));
for (const input of switches) {
  input.addEventListener("change", () => {
    speak(input, true);
    attempt(() => localStorage.setItem(STORED, input.value));
  });
}

// The search reads a site's name and its area's in every language, whatever their case, accents and spaces.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const search = one("#search");
const groups = all("#sites .group").map((group) => ({
  group,
  open: group.open,
  rows: [...group.querySelectorAll("tbody tr")].map((row) => ({ row, text: plain(row.dataset.find).replace(/\s/g, "") })),
}));

function filter() {
  const wanted = plain(search.value).split(/\s+/).filter(Boolean);
  for (const { group, open, rows } of groups) {
    for (const { row, text } of rows) row.hidden = !wanted.every((word) => text.includes(word));
    group.hidden = rows.every(({ row }) => row.hidden);
    group.open = wanted.length > 0 || open;
  }
  one("#unfound").hidden = groups.some(({ group }) => !group.hidden);
}

if (search) {
  search.parentElement.hidden = false;
  search.addEventListener("input", filter);
  one(".find").addEventListener("click", () => setTimeout(() => search.focus({ preventScroll: true })));
}

// A link to a site unfolds its row, and rings it on the map.
function follow() {
  const row = document.getElementById(attempt(() => decodeURIComponent(location.hash.slice(1))));
  if (!row?.matches(".sites tr")) return;
  if (row.hidden) {
    search.value = "";
    filter();
  }
  row.closest(".group").open = true;
  row.scrollIntoView({ block: "center" });
  one("#chosen").hidden = one("#chosen-key").hidden = !row.dataset.at;
  one("#chosen").style.cssText = row.dataset.at || "";
  one("#chosen-key bdi").textContent = row.querySelector("a").textContent;
}

addEventListener("hashchange", follow);
follow();

one("#zoom")?.addEventListener("change", () => {
  const frame = one(".frame");
  const mark = one("#chosen:not([hidden])") || one("#riskiest");
  frame.scrollTo(mark.offsetLeft - frame.clientWidth / 2, mark.offsetTop - frame.clientHeight / 2);
});
addEventListener("beforeprint", () => all("details:not(.group)").forEach((fold) => (fold.open = true)));

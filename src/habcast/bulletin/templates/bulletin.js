// The controls work through the style sheet alone. This adds comforts.
const speak = () => (document.documentElement.lang = document.querySelector("[name=language]:checked").value);
const asked = document.getElementById("language-" + location.hash.slice(1));
if (asked) asked.checked = true;
speak();
document.querySelector(".languages").addEventListener("change", speak);
document.getElementById("zoom").addEventListener("change", () => {
  const frame = document.querySelector(".frame");
  const mark = [...frame.querySelectorAll(".pin")].pop() || frame.querySelector(".gap, .area, .ruler");
  frame.scrollTo(mark.offsetLeft - frame.clientWidth / 2, mark.offsetTop - frame.clientHeight / 2);
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((fold) => (fold.open = true)));

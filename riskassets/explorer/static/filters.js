// Every page works without this; it only saves a click and some scrolling.
for (const select of document.querySelectorAll(".filters select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}
for (const table of document.querySelectorAll(".scroll")) {
  const year = table.querySelector(".current");
  if (year) table.scrollLeft = year.getBoundingClientRect().right - table.getBoundingClientRect().right + 50;
}
for (const pane of document.querySelectorAll(".pane .prose")) {
  const first = new URLSearchParams(location.search).get("type") && pane.querySelector("mark");
  if (first) pane.scrollTop = first.offsetTop - 60;
}

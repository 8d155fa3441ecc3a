// Inside Airflow, follow its light or dark theme. Elsewhere the system's applies.
try {
  const airflow = window.parent.document.documentElement;
  const follow = () => {
    const theme = ["dark", "light"].find((name) => airflow.classList.contains(name));
    if (theme) document.documentElement.style.colorScheme = theme;
  };
  follow();
  new MutationObserver(follow).observe(airflow, { attributeFilter: ["class"] });
} catch {
  // Another site's frame, such as a mail preview.
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("number");
  const current = heading.getAttribute("aria-sort");
  const descending = current ? current === "ascending" : numeric;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const cell = (row) => row.cells[heading.cellIndex];
  const number = (row) => Number((cell(row).dataset.value ?? "0").replace("inf", "1e308"));
  const compare = numeric
    ? (a, b) => number(a) - number(b)
    : (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, "zh", { numeric: true });
  body.append(...[...body.rows].sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest("th");
  if (heading) sortBy(heading);
});

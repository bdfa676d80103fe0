// A click on a heading sorts its table.

// A heading of numbers lists the ranks of their unrounded values, in the page's own order of rows. A gap has none.
function sortBy(heading, rows) {
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : heading.cellIndex > 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = descends ? "descending" : "ascending";
  const ranks = heading.dataset.ranks?.split(",");
  const keyed = rows.map((row, at) => ({ row, key: ranks?.[at] ?? row.cells[heading.cellIndex].textContent }));
  const { compare } = new Intl.Collator("en", { numeric: true });
  keyed.sort((a, b) => !a.key - !b.key || (descends ? -1 : 1) * compare(a.key, b.key));
  heading.closest("table").tBodies[0].append(...keyed.map(({ row }) => row));
}

for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows];
  for (const heading of table.querySelectorAll("thead tr:last-child th")) {
    heading.tabIndex = 0;
    heading.addEventListener("click", () => sortBy(heading, rows));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading, rows));
  }
}

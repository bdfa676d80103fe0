// A click on a heading sorts its table.

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : heading.cellIndex > 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = descends ? "descending" : "ascending";
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: Number(text.replace(/[,<]/g, "")) };
  });
  const { compare } = new Intl.Collator("en", { numeric: true });
  keyed.sort(
    (a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      (descends ? -1 : 1) * (isNaN(a.number) ? compare(a.text, b.text) : a.number - b.number),
  );
  body.append(...keyed.map(({ row }) => row));
}

for (const heading of document.querySelectorAll("thead tr:last-child th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}

// Tables that sort by a heading, and a filter for long ones. A cell with a figure has it in `data-value`.
{
  const LEAST_ROWS_FILTERED = 12;
  const collator = new Intl.Collator("en", { numeric: true });
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // A third click brings back the order that the page came with.
  const sort = (table, rows, heading) => {
    const cellOf = (row) => row.cells[heading.cellIndex];
    const isNumeric = rows.some((row) => "value" in cellOf(row).dataset);
    const turns = isNumeric ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = turns[turns.indexOf(heading.getAttribute("aria-sort")) + 1];
    const sign = order === "ascending" ? 1 : -1;
    const compare = (one, other) => {
      if (!isNumeric) return sign * collator.compare(one.textContent, other.textContent);
      const [a, b] = [one, other].map((cell) => Number(cell.dataset.value));
      // Cells without a figure go last either way.
      return isNaN(a) || isNaN(b) ? isNaN(a) - isNaN(b) : sign * ((a > b) - (a < b));
    };
    for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
    if (order) heading.setAttribute("aria-sort", order);
    table.tBodies[0].append(...(order ? [...rows].sort((a, b) => compare(cellOf(a), cellOf(b))) : rows));
    table.parentElement.scrollTop = 0;
  };

  const addFilter = (table, rows) => {
    const input = make("input", { type: "search", placeholder: "Filter" });
    const count = make("output", { textContent: `${rows.length} rows` });
    input.setAttribute("aria-label", `Filter ${table.getAttribute("aria-label")}`);
    const texts = rows.map((row) =>
      [...row.querySelectorAll(".text, .status")].map((cell) => cell.textContent.toLowerCase()).join(" "),
    );
    input.addEventListener("input", () => {
      const words = input.value.toLowerCase().split(/\s+/);
      rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
      count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
    });
    const filter = make("div", { className: "filter" });
    filter.append(input, count);
    table.parentElement.before(filter);
  };

  for (const table of document.querySelectorAll("table.sortable")) {
    const rows = [...table.tBodies[0].rows];
    if (rows.length >= LEAST_ROWS_FILTERED) addFilter(table, rows);
    for (const heading of table.tHead.rows[0].cells) {
      if (rows.length < 2 || !heading.textContent) continue;
      heading.replaceChildren(make("button", { type: "button", textContent: heading.textContent }));
      heading.addEventListener("click", () => sort(table, rows, heading));
    }
  }
}

for (const box of document.querySelectorAll(".data")) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent));
  const headings = [...box.querySelectorAll("th")];

  box.querySelector("input").addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    rows.forEach((row, i) => (row.hidden = !texts[i].join("\t").toLowerCase().includes(wanted)));
  });

  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const compare = "number" in heading.dataset ? (a, b) => a - b : (a, b) => a.localeCompare(b);
      headings.forEach((each) => (each.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = [...rows.keys()].sort((i, j) => {
        const [a, b] = [texts[i][column], texts[j][column]];
        return a === "" || b === "" ? (a === "") - (b === "") : sign * compare(a, b);
      });
      body.replaceChildren(...order.map((i) => rows[i]));
    }),
  );
}

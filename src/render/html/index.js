// Shows only the rows of the index that have every word of the filter.
const filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const count = /** @type {HTMLElement} */ (document.getElementById("count"));

filter.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/);
  const rows = [...document.querySelectorAll("tr.session")];
  let shown = 0;
  for (const row of rows) {
    const text = [...row.children].map((cell) => cell.textContent).join(" ").toLowerCase();
    const fits = words.every((word) => text.includes(word));
    row.toggleAttribute("hidden", !fits);
    shown += Number(fits);
  }
  count.textContent = `${shown} of ${rows.length}`;
});

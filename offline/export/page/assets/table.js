"use strict";
// The function table. Rows are made a batch at a time, as the reader scrolls to them.

const ROW_BATCH = 100;
const NAME_COLUMN = -2;
const MODULE_COLUMN = -1;

class FunctionTable {
  #body = allWithin(byId("table"), "tbody")[0];
  #window = byId("table-window");
  #sortColumn = 0;
  #descending = true;
  /** @type {TableRow[]} Those that match the search, in order. */
  #rows = [];
  /** @type {Map<number, HTMLElement>} */
  #headings = new Map();

  constructor() {
    const { columns, footnotes } = profile.table;
    const headings = ["function", "module", ...columns.map(({ heading }) => heading)];
    const cells = headings.map((heading, at) => this.#heading(heading, NAME_COLUMN + at));
    allWithin(byId("table"), "thead")[0].append(element("tr", {}, ...cells));
    byId("table-notes").textContent = footnotes.join(" ");
    this.#listen();
    this.#show();
  }

  /** @type {(text: string, column: number) => HTMLElement} */
  #heading(text, column) {
    const onclick = () => {
      this.#descending = column === this.#sortColumn ? !this.#descending : column >= 0;
      this.#sortColumn = column;
      this.#show();
    };
    const title = text === "±" ? "Half the width of the 95% interval" : `Sort by ${text}`;
    const button = element("button", { onclick, title }, text.replace(/ s$/, "\u00a0s"));
    const cell = element("th", { className: column < 0 ? "text" : "" }, button);
    this.#headings.set(column, cell);
    return cell;
  }

  #listen() {
    this.#window.addEventListener("scroll", () => {
      const { scrollTop, clientHeight, scrollHeight } = this.#window;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.#makeRows(this.#body.children.length + ROW_BATCH);
    });
    const current = () => [...this.#body.children].findIndex((row) => row === document.activeElement);
    onKeys(this.#body, {
      ArrowDown: () => this.#focus(current() + 1),
      ArrowUp: () => this.#focus(current() - 1),
      PageDown: () => this.#focus(current() + 10),
      PageUp: () => this.#focus(current() - 10),
      Home: () => this.#focus(0),
      End: () => this.#focus(this.#rows.length),
      Enter: () => showSourceOf(this.#rows[current()].function),
    });
    searchWords.onChange(() => this.#show());
    chosenFunction.onChange(() => this.#markChosen());
  }

  /** @type {(a: TableRow, b: TableRow) => number} */
  #compare(a, b) {
    const sign = this.#descending ? -1 : 1;
    if (this.#sortColumn < 0) {
      const key = this.#sortColumn === NAME_COLUMN ? "name" : "module";
      return sign * profile.functions[a.function][key].localeCompare(profile.functions[b.function][key]);
    }
    const [first, second] = [a.values[this.#sortColumn], b.values[this.#sortColumn]];
    if (first === null || second === null) return Number(first === null) - Number(second === null);
    return sign * (first - second);
  }

  #show() {
    const { rows, leftOut } = profile.table;
    this.#rows = rows.filter((row) => matchesSearch(profile.functions[row.function]));
    this.#rows.sort((a, b) => this.#compare(a, b));
    for (const [column, cell] of this.#headings) {
      cell.ariaSort = column !== this.#sortColumn ? null : this.#descending ? "descending" : "ascending";
    }
    this.#body.replaceChildren();
    this.#window.scrollTop = 0;
    this.#makeRows(ROW_BATCH);
    makeTabStop(this.#body, allWithin(this.#body, "tr")[0]);
    const count = searchWords.value.length ? `${formatCount(this.#rows.length)} of ` : "";
    const rest = leftOut ? ` The ${formatCount(leftOut)} smallest are left out; --format csv lists all.` : "";
    byId("table-status").textContent = `${count}${counted(rows.length, "function")}.${rest}`;
  }

  /** @param {number} count */
  #makeRows(count) {
    const first = this.#body.children.length;
    if (first >= Math.min(count, this.#rows.length)) return;
    this.#body.append(...this.#rows.slice(first, count).map((row, at) => this.#row(row, first + at)));
    this.#markChosen();
  }

  /** @type {(row: TableRow, index: number) => HTMLElement} */
  #row({ function: id, texts, values }, index) {
    const { name, fullName, module } = profile.functions[id];
    const figures = profile.table.columns.map(({ bar, heading }, at) => {
      if (bar) return barCell(texts[at], values[at] ?? 0);
      // Under "max on", 0 is a rank and not an amount.
      return element("td", { className: values[at] || heading.endsWith(" on") ? "" : "muted" }, texts[at]);
    });
    return element(
      "tr",
      { tabIndex: -1, onclick: () => this.#focus(index), ondblclick: () => showSourceOf(id) },
      element("td", { className: "text", title: fullName ?? name }, name),
      element("td", { className: "text muted", title: module }, module),
      ...figures,
    );
  }

  /** @param {number} wanted */
  #focus(wanted) {
    const index = clamp(wanted, 0, this.#rows.length - 1);
    this.#makeRows(index + 1);
    const row = allWithin(this.#body, "tr")[index];
    makeTabStop(this.#body, row);
    row.focus();
    chosenFunction.set(this.#rows[index].function);
  }

  #markChosen() {
    allWithin(this.#body, "tr").forEach((row, at) => {
      row.ariaSelected = `${this.#rows[at].function === chosenFunction.value}`;
    });
  }
}

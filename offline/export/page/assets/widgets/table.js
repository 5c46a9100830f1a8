// A table that sorts by a click on a heading. Rows are made a batch at a time, as the reader scrolls to them.

import { clamp } from "model/numbers.js";
import { change, state, watch } from "model/state.js";
import { allWithin, byId, element, makeTabStop, onKeys } from "widgets/elements.js";

/**
 * A row is a number that only the table's owner understands.
 * @typedef {object} Column
 * @property {string} id
 * @property {string} heading
 * @property {(row: number) => number | string} value What it sorts by. NaN is missing, and comes last.
 * @property {(row: number) => HTMLElement | string} cell A whole cell, or its content.
 * @property {boolean} [isText]
 * @property {string} [title]
 */

const ROW_BATCH = 30;

export class Table {
  #window;
  #sortKey;
  #actions;
  #head = element("tr");
  #body = element("tbody");
  /** @type {Column[]} */
  #columns = [];
  /** @type {number[]} In the owner's order, and as sorted. */
  #given = [];
  /** @type {number[]} */
  #rows = [];
  #chosen = -1;
  /** To ask the browser would make it lay out the page in the middle of a change. */
  #isScrolled = false;

  /**
   * @param {string} id Of the element that it scrolls in.
   * @param {import("model/state.js").StateKey} sortKey It holds a column's id, after a "-" for the other way round.
   * @param {{choose?: (row: number, byKey: boolean) => void, open?: (row: number) => void}} [actions]
   */
  constructor(id, sortKey, actions = {}) {
    this.#window = byId(id);
    this.#sortKey = sortKey;
    this.#actions = actions;
    this.#window.append(element("table", { role: "grid" }, element("thead", {}, this.#head), this.#body));
    this.#window.addEventListener("scroll", () => {
      const { scrollTop, scrollLeft, clientHeight, scrollHeight } = this.#window;
      this.#isScrolled = scrollTop > 0 || scrollLeft > 0;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.#makeRows(this.#body.children.length + ROW_BATCH);
    });
    const current = () => [...this.#body.children].findIndex((row) => row.contains(document.activeElement));
    /** @type {(rows: number) => () => void} */
    const move = (rows) => () => this.#focus(current() + rows, true);
    onKeys(this.#body, {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      PageDown: move(10),
      PageUp: move(-10),
      Home: move(-Infinity),
      End: move(Infinity),
      Enter: () => actions.open?.(this.#rows[current()]),
    });
    watch([sortKey], () => this.#sort());
  }

  /** @type {(columns: Column[], rows: number[]) => void} */
  show(columns, rows) {
    this.#columns = columns;
    this.#given = rows;
    this.#sort();
  }

  /** @param {number} row */
  mark(row) {
    this.#chosen = row;
    allWithin(this.#body, "tr").forEach((line, at) => (line.ariaSelected = `${this.#rows[at] === row}`));
  }

  #sort() {
    const wanted = state[this.#sortKey];
    const sorting = this.#columns.find(({ id }) => id === wanted.replace(/^-/, ""));
    const descends = Boolean(sorting?.isText) === wanted.startsWith("-");
    this.#rows = [...this.#given];
    if (sorting) {
      const values = new Map(this.#rows.map((row) => [row, sorting.value(row)]));
      const { compare } = new Intl.Collator("en", { numeric: true });
      this.#rows.sort((a, b) => {
        const [first = NaN, second = NaN] = [values.get(a), values.get(b)];
        const order = typeof first === "string" ? compare(first, `${second}`) : first - Number(second);
        return Number.isNaN(order)
          ? Number(Number.isNaN(first)) - Number(Number.isNaN(second))
          : descends
            ? -order
            : order;
      });
    }
    // A table without rows is narrower for a moment, which would lose the place.
    const scrollLeft = this.#isScrolled ? this.#window.scrollLeft : undefined;
    const focused = [...this.#head.children].findIndex((cell) => cell.contains(document.activeElement));
    const hadFocus = this.#body.contains(document.activeElement);
    this.#head.replaceChildren(...this.#columns.map((column) => this.#heading(column, column === sorting, descends)));
    this.#body.replaceChildren();
    this.#makeRows(ROW_BATCH);
    const [firstRow] = allWithin(this.#body, "tr");
    makeTabStop(this.#body, firstRow);
    (hadFocus ? firstRow : allWithin(this.#head, "button")[focused])?.focus({ preventScroll: true });
    if (scrollLeft !== undefined) this.#window.scrollTo(scrollLeft, 0);
    this.#keepInView(allWithin(this.#head, "[aria-sort]")[0]);
  }

  /** @param {HTMLElement | undefined} heading */
  #keepInView(heading) {
    if (!heading) return;
    const overhang = heading.offsetLeft + heading.offsetWidth - this.#window.clientWidth;
    if (overhang > this.#window.scrollLeft) this.#window.scrollLeft = overhang + 1;
  }

  /** @type {(column: Column, isSorted: boolean, descends: boolean) => HTMLElement} */
  #heading({ id, heading, isText, title = `Sort by ${heading}` }, isSorted, descends) {
    const onclick = () => change({ [this.#sortKey]: state[this.#sortKey] === id ? `-${id}` : id });
    const cell = element("th", { className: isText ? "text" : "" }, element("button", { onclick, title }, heading));
    cell.dataset.column = id;
    if (isSorted) cell.ariaSort = descends ? "descending" : "ascending";
    return cell;
  }

  /** @param {number} count */
  #makeRows(count) {
    const first = this.#body.children.length;
    this.#rows.slice(first, count).forEach((row, at) => {
      const cells = this.#columns.map(({ cell, isText }) => {
        const content = cell(row);
        const made = content instanceof HTMLTableCellElement ? content : element("td", {}, content);
        made.classList.toggle("text", Boolean(isText));
        if (typeof content === "string" && isText) made.title = content;
        for (const anchor of allWithin(made, "a")) anchor.tabIndex = -1;
        return made;
      });
      const line = element("tr", { tabIndex: -1, ariaSelected: `${row === this.#chosen}` }, ...cells);
      line.onclick = () => this.#focus(first + at, false);
      line.ondblclick = () => this.#actions.open?.(row);
      this.#body.append(line);
    });
  }

  /** @type {(wanted: number, byKey: boolean) => void} */
  #focus(wanted, byKey) {
    const index = clamp(wanted, 0, this.#rows.length - 1);
    this.#makeRows(index + 1);
    const line = allWithin(this.#body, "tr")[index];
    makeTabStop(this.#body, line);
    line.focus({ preventScroll: !byKey });
    this.#actions.choose?.(this.#rows[index], byKey);
  }
}

"use strict";
// Making elements. Names from the profile reach the page only as text nodes, never as markup.

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string) => HTMLSelectElement} */
const selectById = (id) => /** @type {HTMLSelectElement} */ (byId(id));
/** @type {(id: string) => HTMLCanvasElement} */
const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));
/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
const allWithin = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} Styled
 * @param {Styled} node
 * @param {Record<string, string>} style
 */
function styled(node, style) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return node;
}

/** @type {(text: string, share: number) => HTMLElement} */
const barCell = (text, share) => styled(element("td", { className: "bar" }, text), { "--share": `${share}` });

/**
 * @param {HTMLElement} list
 * @param {string[][]} entries Pairs of a label and a CSS colour.
 */
function showLegend(list, entries) {
  const items = entries.map(([label, background]) =>
    element("li", { title: label }, styled(element("i"), { background }), label),
  );
  list.replaceChildren(...items);
}

/**
 * @param {HTMLElement} line
 * @param {string} subject
 * @param {(string | false | undefined)[]} details
 */
function showReadout(line, subject, details) {
  line.replaceChildren(element("b", {}, subject), ...details.filter(Boolean).map((detail) => ` · ${detail}`));
}

/**
 * Runs the action that `actions` has under a pressed key's name. Browser shortcuts and typing are left alone.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const typing = event.target !== target && event.target instanceof HTMLInputElement;
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/**
 * Makes `node` the one stop of the Tab key within `group`.
 * @param {HTMLElement} group
 * @param {HTMLElement | undefined} node
 */
function makeTabStop(group, node) {
  for (const other of allWithin(group, '[tabindex="0"]')) other.tabIndex = -1;
  if (node) node.tabIndex = 0;
}

/**
 * Scrolls to a section, and puts the focus where its arrow keys work.
 * @param {string} id
 */
function goTo(id) {
  const section = byId(id);
  section.scrollIntoView();
  const stops = allWithin(section, '[tabindex="0"]').filter((stop) => stop.offsetParent);
  (stops.at(-1) ?? section).focus({ preventScroll: true });
}

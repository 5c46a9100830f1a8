// Making elements. Names from the profile reach the page only as text nodes, never as markup.

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
export const allWithin = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} Styled
 * @param {Styled} node
 * @param {Record<string, string>} style
 */
export function styled(node, style) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return node;
}

/** @type {(text: string, share: number) => HTMLElement} */
export const barCell = (text, share) =>
  styled(element("td", { className: "bar" }, text), { "--share": `${share || 0}` });

/** Where a function's own name begins after its scope, or a file's after its folder. */
function startOfOwnName(/** @type {string} */ name) {
  if (name.startsWith("/")) return name.lastIndexOf("/") + 1;
  let masked = name;
  const blank = (/** @type {string} */ text) => "_".repeat(text.length);
  while (masked !== (masked = masked.replace(/<[^<>]*>|\(anonymous namespace\)/g, blank)));
  const head = masked.replace(/(?<!^)[ (].*|(?<=operator).*/s, "");
  return /^.*(::|\.(?=[A-Za-z_]\w*$))/s.exec(head)?.[0].length ?? 0;
}

/**
 * A name ends in what matters. Where there is no room it loses its scope from the front, and then its middle.
 * @type {(name: string) => HTMLElement}
 */
export function fittedName(name) {
  const [LONG, TELLING_END] = [16, 7];
  const start = startOfOwnName(name);
  const own = name.slice(start);
  const pieces = own.length > LONG && !/[ (]/.test(own) ? [own.slice(0, -TELLING_END), own.slice(-TELLING_END)] : [own];
  const scope = start > 0 ? [element("span", { className: "scope" }, element("bdi", {}, name.slice(0, start)))] : [];
  const ownName = element("span", { className: "own" }, ...pieces.map((piece) => element("span", {}, piece)));
  return element("span", { className: "name" }, ...scope, ownName);
}

/**
 * @param {HTMLElement} list
 * @param {[label: Node | string, background: string][]} entries
 */
export function showLegend(list, entries) {
  list.replaceChildren(
    ...entries.map(([label, background]) => element("li", {}, styled(element("i"), { background }), label)),
  );
}

/**
 * @param {HTMLElement} line
 * @param {Node | string} subject
 * @param {(Node | string | false | 0 | undefined)[]} details
 */
export function showReadout(line, subject, details) {
  line.replaceChildren(element("b", {}, subject), ...details.flatMap((detail) => (detail ? [" · ", detail] : [])));
}

/**
 * Runs the action that `actions` has under a pressed key's name. Browser shortcuts and typing are left alone.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const typing = event.target !== target && event.target instanceof HTMLInputElement;
    const isShortcut = (event.ctrlKey && !event.getModifierState("AltGraph")) || event.metaKey || event.altKey;
    if (typing || isShortcut || event.defaultPrevented || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/**
 * Makes `node` the one stop of the Tab key within `group`.
 * @param {HTMLElement} group
 * @param {HTMLElement | undefined} node
 */
export function makeTabStop(group, node) {
  for (const other of allWithin(group, '[tabindex="0"]')) other.tabIndex = -1;
  if (node) node.tabIndex = 0;
}

/**
 * Calls `show` when the element has got another width.
 * @type {(node: HTMLElement, show: () => void) => void}
 */
export function onNewWidth(node, show) {
  let width = node.clientWidth;
  new ResizeObserver(() => {
    // An observer must not change the size of what it observes.
    if (width !== (width = node.clientWidth)) requestAnimationFrame(show);
  }).observe(node);
}

// The page's one state. The address holds it, so that Back, a reload and a shared link all restore it.

const BLANK = {
  // The selection, as the options of `strobo report` would have it.
  step: "",
  ranks: "",
  threads: "",
  time: "",
  measure: "",
  frames: "",
  // What is chosen within it.
  function: "",
  line: "",
  search: "",
  // How the sections show it.
  sort: "",
  loopSort: "",
  fileSort: "",
  lanes: "",
  colour: "",
  heatColour: "",
  scale: "",
  frame: "",
  timeZoom: "",
  laneZoom: "",
  heatZoom: "",
  fromZoom: "",
  toZoom: "",
  // The section that a new window opens at.
  at: "",
};

/** @typedef {typeof BLANK} State */
/** @typedef {keyof State} StateKey */

const KEYS = /** @type {StateKey[]} */ (Object.keys(BLANK));

function stateInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return /** @type {State} */ (Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""])));
}

/** @type {Readonly<State>} */
export let state = stateInAddress();

/** @type {{keys: StateKey[], show: (isReadersDoing: boolean) => void}[]} */
const watchers = [];

/**
 * Calls `show` now, and after each change to one of `keys`. It gets false for a state that comes from the address.
 * @type {(keys: StateKey[], show: (isReadersDoing: boolean) => void) => void}
 */
export function watch(keys, show) {
  watchers.push({ keys, show });
  show(false);
}

/**
 * A value that is worked out again only after a change to one of `keys`.
 * @type {<Value>(keys: StateKey[], make: () => Value) => () => Value}
 */
export function derived(keys, make) {
  /** @type {{from: State, value: ReturnType<typeof make>} | undefined} */
  let known;
  return () => {
    if (known?.from === state) return known.value;
    if (!known || keys.some((key) => known?.from[key] !== state[key])) known = { from: state, value: make() };
    known.from = state;
    return known.value;
  };
}

/** @type {(next: State, isReadersDoing?: boolean) => void} */
function enter(next, isReadersDoing = true) {
  const before = state;
  state = next;
  for (const { keys, show } of watchers) if (keys.some((key) => before[key] !== next[key])) show(isReadersDoing);
}

/** @type {(changes?: Partial<State>) => string} */
export function addressWith(changes = {}) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => value);
  return `#${`${new URLSearchParams(entries)}`.replaceAll("%3A", ":").replaceAll("%2C", ",")}`;
}

// Browsers refuse more than some ten changes of the history a second, which a held key or a scroll would make.
const SAVING_MILLISECONDS = 120;
let lastSave = -Infinity;
let pendingSave = 0;

function save() {
  clearTimeout(pendingSave);
  lastSave = performance.now();
  history.replaceState({ top: scrollY }, "", addressWith());
}

function saveSoon() {
  clearTimeout(pendingSave);
  if (performance.now() - lastSave > SAVING_MILLISECONDS) save();
  else pendingSave = setTimeout(save, SAVING_MILLISECONDS);
}

/**
 * Makes a step that Back undoes.
 * @param {Partial<State>} changes
 */
export function change(changes) {
  if (addressWith(changes) === addressWith()) return;
  save();
  history.pushState({ top: scrollY }, "", addressWith({ at: "", ...changes }));
  enter({ ...state, at: "", ...changes });
}

/**
 * For each letter or arrow key, which are too small to be steps of their own.
 * @param {Partial<State>} changes
 */
export function amend(changes) {
  enter({ ...state, ...changes });
  saveSoon();
}

/**
 * To a whole pixel: Firefox would round the place later, and move the page at the next click.
 * @param {string} id
 */
export function scrollToSection(id) {
  const section = document.getElementById(id);
  if (!section) return;
  const margin = parseFloat(getComputedStyle(section).scrollMarginTop);
  scrollTo(0, Math.round(scrollY + section.getBoundingClientRect().top - margin));
}

function restorePlace() {
  if (history.state) scrollTo(0, history.state.top);
  else scrollToSection(state.at);
}

/** Call this once the sections are drawn. */
export function followHistory() {
  history.scrollRestoration = "manual";
  restorePlace();
  addEventListener("scroll", () => {
    clearTimeout(pendingSave);
    pendingSave = setTimeout(save, SAVING_MILLISECONDS);
  });
  addEventListener("popstate", () => {
    clearTimeout(pendingSave);
    enter(stateInAddress(), false);
    restorePlace();
  });
}

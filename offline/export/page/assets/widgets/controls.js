// Controls that show a key of the state and change it.

import { change, state, watch } from "model/state.js";
import { byId } from "widgets/elements.js";

/**
 * @param {string} id Of a select element.
 * @param {import("model/state.js").StateKey} key
 * @param {() => string} [current] The value in effect. By default, the state's, or else the first option.
 * @param {(value: string) => Partial<import("model/state.js").State>} [alsoChanges]
 */
export function bindSelect(id, key, current = () => state[key], alsoChanges = () => ({})) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  select.addEventListener("change", () => change({ [key]: select.value, ...alsoChanges(select.value) }));
  watch([key], () => {
    select.value = current();
    select.selectedIndex = Math.max(select.selectedIndex, 0);
  });
}

/**
 * A button that empties these keys.
 * @type {(id: string, keys: import("model/state.js").StateKey[]) => void}
 */
export function bindReset(id, keys) {
  byId(id).addEventListener("click", () => change(Object.fromEntries(keys.map((key) => [key, ""]))));
  watch(keys, () =>
    byId(id).toggleAttribute(
      "disabled",
      keys.every((key) => !state[key]),
    ),
  );
}

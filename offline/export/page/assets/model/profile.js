// The data that strobo wrote into the page. packer.cpp makes its packed lists.

/** @type {Profile} */
export const profile = JSON.parse(document.getElementById("profile")?.textContent ?? "");

/**
 * Instances of one template keep their arguments, unless those are too long to read.
 * @param {Pick<ProfiledFunction, "name" | "fullName" | "shortName">[]} named
 */
function tellInstancesApart(named) {
  const LONGEST_NAME = 120;
  /** @type {Map<string, number>} */
  const bearers = new Map();
  for (const { name } of named) bearers.set(name, (bearers.get(name) ?? 0) + 1);
  for (const one of named) {
    if (bearers.get(one.name) !== 1 && one.fullName && one.fullName.length <= LONGEST_NAME)
      Object.assign(one, { name: one.fullName, shortName: one.name });
  }
}

for (const named of [profile.functions, profile.loops?.all.rows, profile.loops?.own?.rows])
  tellInstancesApart(named ?? []);

/** @type {(base64: string) => Promise<Uint8Array>} */
async function inflate(base64) {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) deflated[at] = text.charCodeAt(at);
  const stream = /** @type {ReadableStream} */ (new Response(deflated).body);
  return new Uint8Array(await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

const bytes = await inflate(profile.packed);

/** @type {(list: Packed) => Float64Array} */
export function unpack([offset, count]) {
  const numbers = new Float64Array(count);
  for (let at = 0; at < count; ++at) {
    let byte = bytes[offset++];
    const negative = byte & 1;
    let number = (byte & 0x7f) >> 1;
    // Shifts would end at 32 bits.
    for (let scale = 64; byte & 0x80; scale *= 128) {
      byte = bytes[offset++];
      number += (byte & 0x7f) * scale;
    }
    numbers[at] = negative ? -number - 1 : number;
  }
  return numbers;
}

/** @type {(list: Packed) => Int32Array} */
export const unpackIndexes = (list) => new Int32Array(unpack(list));

export const columnCount = profile.edges.length - 1;
/** @type {(span: Span) => boolean} */
export const isAllTime = ({ first, end }) => first === 0 && end === columnCount;

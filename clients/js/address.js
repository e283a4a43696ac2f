// Addresses of stored pictures, for <img src> and srcset. This needs no token, and also runs in browsers.
/** @import * as Api from "./address.js" */

// A signed link cannot hold these escaped.
const NEEDS_BASE64 = /[&=?%]/;

/** Keeps the punctuation of steps legible. @param {string} text */
function escape(text) {
  return encodeURI(text).replace(/[?#+']/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** @type {typeof Api.base64url} */
export function base64url(text) {
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte));
  return btoa(bytes.join("")).replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "");
}

/** @type {typeof Api.imageAddress} */
export function imageAddress(base, file, { steps = "", preset, options = {}, sign = String } = {}) {
  if (preset && steps) throw new TypeError("Give steps or a preset, not both");
  const path = preset ? `preset/${preset}/${file}` : `filter${steps && "/"}${steps}`;
  // A browser would resolve these, and so ask for something else.
  if (/\/\.\.?(\/|$)/.test(path)) throw new TypeError(`An address cannot have a part "." or "..": ${path}`);
  const source = NEEDS_BASE64.test(file) ? `src64=${base64url(file)}` : `src=${escape(file)}`;
  const query = Object.entries(options)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name, typeof value === "boolean" ? (value ? "yes" : "no") : String(value)])
    .map((pair) => pair.map(encodeURIComponent).join("="));
  if (!preset) query.unshift(source);
  const address = `${String(base).replace(/\/+$/, "")}/v1/${escape(path)}`;
  return sign(query.length ? `${address}?${query.join("&")}` : address);
}

/** @type {typeof Api.srcset} */
export function srcset(base, file, widths, { steps, preset, ...rest }) {
  if (!`${steps}${preset}`.includes("{width}"))
    throw new TypeError('The steps or the preset must hold {width}, as in "fit:{width}x"');
  const candidates = widths.map((width) => {
    const [sized, named] = [steps, preset].map((text) => text?.replaceAll("{width}", String(width)));
    // In a srcset, a final comma would end the address.
    return `${imageAddress(base, file, { ...rest, steps: sized, preset: named }).replace(/,$/, "%2C")} ${width}w`;
  });
  return candidates.join(", ");
}

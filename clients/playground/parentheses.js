// Arguments in parentheses, as words and formulas are written in a step.

/** A separator inside parentheses belongs to the argument. @param {string} text @param {string} separator */
export function splitOutside(text, separator) {
  const pieces = [""];
  let depth = 0;
  for (const letter of text) {
    depth += letter === "(" ? 1 : letter === ")" && depth ? -1 : 0;
    if (letter === separator && !depth) pieces.push("");
    else pieces[pieces.length - 1] += letter;
  }
  return pieces;
}

/** @param {string} text */
export function isBalanced(text) {
  let depth = 0;
  for (const letter of text) {
    depth += letter === "(" ? 1 : letter === ")" ? -1 : 0;
    if (depth < 0) return false;
  }
  return depth === 0;
}

/** @param {string} text */
export const wrap = (text) => text && `(${text})`;

/** @param {string} argument */
export const unwrap = (argument) => argument.replace(/^\((.*)\)$/s, "$1");

// The curl line that makes the same request. It must be safe to paste whatever a link or file name holds.

/** @param {string} word */
function quote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** @param {[name: string, file: File]} part */
function formOption([name, file]) {
  // Inside -F, curl gives these characters a meaning of its own, and "=" ends the part's name.
  const path = /[,;"\\]/.test(file.name) ? `"${file.name.replace(/["\\]/g, "\\$&")}"` : file.name;
  return `-F ${quote(`${encodeURIComponent(name)}=@${path}`)}`;
}

/** @param {{ url: string, image: File, parts: Record<string, File>, output: string, hasToken: boolean }} request */
export function curlLine({ url, image, parts, output, hasToken }) {
  const upload = Object.keys(parts).length
    ? Object.entries({ image, ...parts }).map(formOption)
    : [`--data-binary ${quote(`@${image.name}`)}`];
  const token = hasToken ? ['-H "Authorization: Bearer $FILTERD_TOKEN"'] : [];
  return ["curl", ...upload, "-o", quote(output), ...token, quote(url)].join(" ");
}

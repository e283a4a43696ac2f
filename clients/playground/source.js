// The image's name, and what was lost or forgiven in reading it.
import { find, make } from "./dom.js";
import { saveFile } from "./files.js";
import { drawSample } from "./sample.js";
import { edit, state } from "./state.js";

/** @type {Record<string, string>} */
const WARNINGS = {
  frames_dropped: "The file has more frames or pages than the one used. Choose another under Reading.",
  depth_reduced: "The file's samples were reduced to 8 bits. To keep them, set depth to 16 under Reading.",
  tone_mapped: "The file's high dynamic range was mapped to an ordinary one.",
  repaired: "The file is damaged, and was read as viewers show it.",
  clipped: "Some samples lie outside 0 to 1, and were clipped. To keep them, set a range under Reading.",
  bands_dropped: "The file has bands beyond its colours and alpha, which were left out.",
  glyphs_missing: "No font on the server has some of the letters, which are drawn as boxes.",
  not_deskewed: "The page is tilted by more than deskew's max, and was left alone.",
};

const name = find("source-name", HTMLElement);
name.onclick = () => saveFile(state.draft.image, state.draft.image.name);
find("sample", HTMLElement).onclick = async () => edit({ image: await drawSample(), parts: {} });

export function showSource() {
  const { draft, shown } = state;
  name.textContent = draft.image.name;
  const warnings = shown?.draft.image === draft.image ? shown.after.warnings : [];
  find("warnings", HTMLElement).replaceChildren(
    ...warnings.map((code) => make("li", {}, WARNINGS[code] ?? code)),
  );
}

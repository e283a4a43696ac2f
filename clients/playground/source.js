// The image's name, and what was lost or forgiven in reading it.
import { find, make } from "./dom.js";
import { partFiles, saveFile, withoutStandIns } from "./files.js";
import { releaseRegions } from "./regions.js";
import { drawSample } from "./sample.js";
import { edit, state } from "./state.js";

/** What happened and, where Reading can change that for the image, how. @type {Record<string, string[]>} */
const WARNINGS = {
  frames_dropped: ["The file has more frames or pages than the one used.", "Choose another under Reading."],
  depth_reduced: [
    "The file's samples were reduced to 8 bits.",
    "To keep them, set depth to 16 under Reading.",
  ],
  tone_mapped: ["The file's high dynamic range was mapped to an ordinary one."],
  repaired: ["The file is damaged, and was read as viewers show it."],
  clipped: ["Some samples lie outside 0 to 1, and were clipped.", "To keep them, set a range under Reading."],
  bands_dropped: ["The file has bands beyond its colours and alpha, which were left out."],
  glyphs_missing: ["No font on the server has some of the letters, which are drawn as boxes."],
  not_deskewed: ["The page is tilted by more than deskew's max, and was left alone."],
};

const name = find("source-name", HTMLElement);
name.onclick = () => saveFile(state.draft.image, state.draft.image.name);
find("sample", HTMLElement).onclick = async () => chooseImage(await drawSample(), {});

/** Takes another image, and drops what was about the last one alone. @param {File} image */
export function chooseImage(image, parts = withoutStandIns(state.draft.parts)) {
  const { steps, options } = state.draft;
  const others = Object.entries(options).filter(([option]) => option !== "page");
  edit({ image, parts, steps: releaseRegions(steps), options: Object.fromEntries(others) });
}

export function showSource() {
  const { draft, shown } = state;
  name.textContent = draft.image.name;
  const { warnings = [], parts = {} } = shown?.draft.image === draft.image ? shown.after : {};
  const files = partFiles(shown?.draft ?? draft);
  const lines = [
    ...warnings.map((code) => WARNINGS[code]?.join(" ") ?? code),
    ...Object.entries(parts).flatMap(([part, codes]) =>
      codes.map((code) => `${files[part]?.name ?? part}: ${WARNINGS[code]?.[0] ?? code}`),
    ),
  ];
  find("warnings", HTMLElement).replaceChildren(...lines.map((line) => make("li", {}, line)));
}

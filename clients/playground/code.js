// The card with the same request as code.
import { find, setText } from "./dom.js";
import { partFiles, resultName } from "./files.js";
import { formatAddress, formatSteps, queryOf } from "./pipeline.js";
import { BASE } from "./server.js";
import { SNIPPETS } from "./snippets.js";
import { state } from "./state.js";
import { firstMistake } from "./values.js";

const code = find("code", HTMLElement);
const copy = find("copy", HTMLElement);
const languages = find("languages", HTMLFormElement);

languages.onchange = showCode;
copy.onclick = () => {
  getSelection()?.selectAllChildren(code);
  // navigator.clipboard is missing on plain HTTP, which is how a server on another machine is usually reached.
  copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  setTimeout(() => (copy.textContent = "Copy"), 1500);
};

export function showCode() {
  const { draft, catalogue, shown, token } = state;
  if (!catalogue || firstMistake(draft, catalogue)) return setText(code, "");
  const query = queryOf(draft, catalogue);
  const format = ["same", "auto"].includes(query.format) ? shown?.after.format : query.format;
  const text = SNIPPETS[String(new FormData(languages).get("language"))]({
    server: BASE.href.slice(0, -1),
    address: formatAddress(draft, catalogue),
    steps: formatSteps(draft.steps),
    query,
    image: draft.image.name,
    parts: Object.fromEntries(Object.entries(partFiles(draft)).map(([name, file]) => [name, file.name])),
    output: resultName(draft.image, format ?? "png"),
    hasToken: token !== "",
  });
  setText(code, text);
}

// Runs the playground's scenarios in one browser; test_playground.py starts it. To save time, each scenario
// runs in one or two looks, and only a few in Firefox. SCENARIOS=pattern instead runs every pair of look and
// scenario whose title matches: "." for all, or "375 dark: a result".
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import editing, { chromiumOnly } from "./playground_editing.mjs";
import picture, { appearance } from "./playground_picture.mjs";
import regions from "./playground_regions.mjs";
import steps from "./playground_steps.mjs";
import work from "./playground_work.mjs";
import trust from "./playground_trust.mjs";

const playwright = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");
const { BROWSER, BROWSER_PATH, GROUP, SCENARIOS } = process.env;

const SLOW = { ...regions, ...work, ...steps };
const ALL = {
  ...trust,
  ...editing,
  ...picture,
  ...appearance,
  ...(BROWSER === "chromium" && { ...chromiumOnly, ...SLOW }),
};
const matching = (pattern) => Object.fromEntries(Object.entries(ALL).filter(([name]) => pattern.test(name)));
/** The width, the colour scheme, and the scenarios that usually run there in each group. */
const LOOKS = [
  [
    1440,
    "light",
    {
      quick: { ...picture, ...chromiumOnly, ...appearance },
      slow: { ...regions, ...steps },
      firefox: matching(/pending|Reload|wheel/),
    },
  ],
  [375, "dark", { quick: { ...trust, ...editing, ...matching(/is dragged/), ...appearance }, slow: work }],
  [1440, "dark", { quick: appearance }],
  [375, "light", { quick: appearance }],
  [320, "light", { quick: appearance }],
];
const LAUNCH = {
  chromium: () =>
    playwright.chromium.launch({ executablePath: BROWSER_PATH, args: ["--disable-gpu", "--disable-quic"] }),
  // This channel drives an ordinary Firefox, through WebDriver BiDi.
  firefox: () => playwright._bidiFirefox.launch({ executablePath: BROWSER_PATH, channel: "moz-firefox" }),
};

/** Drawing and filtering the real sample would take most of the tests' time. */
const file = (name, from) =>
  `async () => new File([new Uint8Array([${[...readFileSync(from)]}])], "${name}")`;
const SMALL_SAMPLE = `
  export const drawSample = ${file("halves.png", "halves.png")};
  export const drawLogo = ${file("logo.png", "ramp.png")};`;

/** Each frame of a fade is drawn in software here. */
function withoutFades() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, ::after { transition: none !important; caret-color: transparent }");
  document.adoptedStyleSheets = [sheet];
}

async function run(page, scenario) {
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security/i.test(message.text()) && complaints.push(message.text()),
  );
  await page.route(/sample\.js/, (route) =>
    route.fulfill({ contentType: "text/javascript", body: SMALL_SAMPLE }),
  );
  try {
    await scenario(page);
    assert.deepEqual(complaints, []);
  } finally {
    for (const event of ["pageerror", "console"]) page.removeAllListeners(event);
    await page.unrouteAll({ behavior: "ignoreErrors" });
  }
}

test("the playground", async (suite) => {
  const browser = await LAUNCH[BROWSER]();
  suite.after(() => browser.close());
  // One tab serves all, since a new one costs more than a scenario. `open` starts each afresh.
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.addInitScript(withoutFades);
  for (const [width, colorScheme, usual] of LOOKS) {
    await page.setViewportSize({ width, height: 740 });
    await page.emulateMedia({ colorScheme });
    for (const [name, scenario] of Object.entries(SCENARIOS ? ALL : (usual[GROUP] ?? {}))) {
      const title = `${width} ${colorScheme}: ${name}`;
      if (title.match(SCENARIOS)) await suite.test(title, () => run(page, scenario));
    }
  }
});

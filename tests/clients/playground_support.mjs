// What the playground's scenarios share. They run in a folder of the pictures that test_playground.py makes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";

export const { OPEN_URL, LOCKED_URL, TOKEN } = process.env;
/** The colour of the left half of halves.png, which stands in for the sample. */
export const LEFT = [55, 155, 215];
export const INVERTED = [200, 100, 40];

/** Waits until every answer has come. */
export const settled = (page) => page.waitForSelector('#viewer[aria-busy="false"]');
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const labelled = (page, name) => page.getByLabel(name, { exact: true });
export const address = (page) => page.evaluate(() => location.hash);
export const stepNames = (page) => page.locator(".step h3").allTextContents();

export async function addressBecomes(page, hash) {
  await page
    .waitForFunction((wanted) => location.hash === wanted, hash)
    .catch(async () => assert.equal(await page.evaluate(() => location.hash), hash));
}

export async function textBecomes(page, selector, pattern) {
  await page
    .locator(selector, { hasText: pattern })
    .waitFor()
    .catch(async (error) =>
      assert.fail(`${error.message}\nFound: ${await page.locator(selector).allTextContents()}`),
    );
}

let visits = 0;

/** Loads the page as a new tab would. The query keeps the browser from merely following the hash. */
export async function open(page, hash, url = OPEN_URL) {
  if (visits) await page.evaluate(() => addEventListener("pagehide", () => sessionStorage.clear()));
  // Chromium fetches a page's icon late, and would do so under the next server's Content Security Policy.
  if (!page.url().startsWith(`${url}/`)) await page.goto("about:blank");
  await page.goto(`${url}/?visit=${++visits}${hash}`);
  await settled(page);
}

export async function follow(page, hash) {
  await page.evaluate((next) => {
    location.hash = next;
    return new Promise((resolve) => addEventListener("hashchange", () => resolve(), { once: true }));
  }, hash);
  await settled(page);
}

export async function upload(page, file, input = "#file") {
  await page.setInputFiles(input, file);
  await settled(page);
}

export async function addStep(page, name) {
  await button(page, "Add a step").press("Enter");
  await page.keyboard.type(name);
  await page.keyboard.press("Enter");
}

export async function pixel(page, side = "after", x = 0, y = 0) {
  await settled(page);
  return page.locator(`#${side} img`).evaluate(
    (picture, at) => {
      const pen = new OffscreenCanvas(1, 1).getContext("2d");
      pen.drawImage(picture, -at.x, -at.y);
      return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    },
    { x, y },
  );
}

/** Where a place in the picture is on the screen. */
export function onScreen(page, x, y) {
  return page.locator("#after img").evaluate(
    (picture, at) => {
      const box = picture.getBoundingClientRect();
      const scale = box.width / picture.naturalWidth;
      return [box.x + at.x * scale, box.y + at.y * scale];
    },
    { x, y },
  );
}

export async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
}

export const dragInPicture = async (page, from, to) =>
  drag(page, await onScreen(page, ...from), await onScreen(page, ...to));

/** Starts to place a step, counting only those that can be placed. */
export async function place(page, index = 0) {
  await button(page, "Place on the picture").nth(index).click();
  await settled(page);
}

/** Holds back the answers to matching requests until the function that it returns is called. */
export async function hold(page, pattern) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  // The page may have cancelled the request meanwhile.
  await page.route(pattern, (route) => released.then(() => route.continue()).catch(() => {}));
  return release;
}

/** Whether a person can see the element's middle, with nothing over it. */
export function isInView(locator) {
  return locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

/** The file that pressing `control` saves. Unlike a download's event, this can show that there is none. */
export async function saved(control) {
  const files = await control.evaluate(async (element) => {
    const links = [];
    const { click } = HTMLAnchorElement.prototype;
    const { createObjectURL } = URL;
    const blobs = new Map();
    URL.createObjectURL = (blob) => [...blobs.set(createObjectURL(blob), blob).keys()].at(-1);
    HTMLAnchorElement.prototype.click = function () {
      links.push(this);
    };
    element.click();
    HTMLAnchorElement.prototype.click = click;
    URL.createObjectURL = createObjectURL;
    const read = async ({ download, href }) => [
      download,
      [...new Uint8Array(await blobs.get(href).arrayBuffer())],
    ];
    return Promise.all(links.map(read));
  });
  return files.map(([name, bytes]) => ({ name, bytes: Buffer.from(bytes) }))[0];
}

/** Runs the page's code for the request, which must make the file that Download gives. */
export async function assertCodeEqualsDownload(page, language = "curl") {
  await settled(page);
  await page.locator("#languages").getByText(language).click();
  const code = await page.textContent("#code");
  const { name, bytes } = await saved(page.locator("#download"));
  rmSync(name, { force: true });
  writeFileSync("request", code);
  const command = {
    curl: ["sh", ["request"]],
    Python: [process.env.PYTHON, ["request"]],
    JavaScript: [process.execPath, ["--input-type=module", "--eval", code]],
  }[language];
  execFileSync(...command, { env: { ...process.env, FILTERD_TOKEN: TOKEN }, stdio: "pipe" });
  assert.deepEqual(readFileSync(name), bytes);
}

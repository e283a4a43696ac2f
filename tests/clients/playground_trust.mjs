// What is shown and saved is what was asked for, and each failure says what went wrong.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import {
  addressBecomes,
  addStep,
  assertCodeEqualsDownload,
  button,
  follow,
  hold,
  INVERTED,
  isInView,
  labelled,
  LEFT,
  LOCKED_URL,
  open,
  OPEN_URL,
  pixel,
  saved,
  settled,
  textBecomes,
  TOKEN,
  upload,
} from "./playground_support.mjs";

async function assertNothingToSave(page) {
  assert.equal(await page.getAttribute("#download", "aria-disabled"), "true");
  assert.equal(await saved(page.locator("#download")), undefined);
}

export default {
  async "a result is marked and cannot be saved while a redaction is pending"(page) {
    await open(page, "#/");
    const plain = await saved(page.locator("#download"));
    const release = await hold(page, /filter\/redact/);
    await addStep(page, "redact");
    assert.equal(await saved(page.locator("#download")), undefined);
    await textBecomes(page, "#after-label", /Out of date/);
    release();
    await button(page, "Done").click();
    assert.deepEqual(await pixel(page, "after", 20, 20), [0, 0, 0]);
    assert.notDeepEqual((await saved(page.locator("#download"))).bytes, plain.bytes);
    await assertCodeEqualsDownload(page);
  },

  async "another image takes the old one's pictures away at once"(page) {
    await open(page, "#invert");
    const release = await hold(page, /v1\/filter/);
    await page.setInputFiles("#file", "mark.png");
    assert.equal(await saved(page.locator("#download")), undefined);
    assert.equal(await page.locator("#viewer img").count(), 0);
    release();
    assert.deepEqual(await pixel(page), [254, 253, 252]);
  },

  async "a request that is out of date is cancelled"(page) {
    await open(page, "#brightness:1");
    await hold(page, /brightness:0\.5/);
    await Promise.all([page.waitForRequest(/brightness:0\.5/), labelled(page, "f").fill("0.5")]);
    await labelled(page, "f").fill("0.2");
    assert.deepEqual(await pixel(page), [11, 31, 43]);
  },

  async "a wrong number is refused at its field, and a decimal comma is read"(page) {
    await open(page, "#brightness:1?format=jpeg");
    for (const typed of ["1e", "1/2", "1,500", "256", ""]) {
      await labelled(page, "f value").fill(typed);
      await textBecomes(page, ".step .field .error", /^f must be a number from 0 to 255\.$/);
      await assertNothingToSave(page);
      assert.equal(await labelled(page, "f value").inputValue(), typed);
    }
    await labelled(page, "f value").fill("0,5");
    await addressBecomes(page, "#brightness:0.5?format=jpeg");
    await labelled(page, "quality value").fill("0");
    await textBecomes(page, "#output .error", /quality must be a whole number from 1 to 100/);
    await assertNothingToSave(page);
    await labelled(page, "quality value").fill("1");
    await settled(page);
    assert.equal(await page.locator(".error:visible, #notice:visible").count(), 0);
    await assertCodeEqualsDownload(page);
  },

  async "the server's refusal is in view, leads to its step, and goes when that is mended"(page) {
    await open(page, "#invert/blur:1/blur:1/blur:1/blur:1/blur:1/blur:1/blur:1/blur:1/crop:50,0,20,20");
    const error = page.locator(".step:last-child > .error");
    await textBecomes(page, "#problem", /^Step 10: crop/);
    assert.deepEqual([await isInView(page.locator("#problem")), await isInView(error)], [true, false]);
    assert.deepEqual(await pixel(page, "before"), LEFT);
    await assertNothingToSave(page);
    await button(page, "Show").click();
    assert.deepEqual([await isInView(page.locator("#problem")), await isInView(error)], [true, true]);
    await page.keyboard.press("Control+a");
    await page.keyboard.type("0");
    assert.deepEqual(await pixel(page), INVERTED);
    assert.equal(await page.locator(".error:visible, #notice:visible").count(), 0);
  },

  async "a file that is no image, or that the browser cannot read, says so and leaves no old picture"(page) {
    await open(page, "#invert");
    await upload(page, "report.pdf");
    await textBecomes(page, "#problem", /PDF/);
    assert.equal(await page.locator("#viewer img").count(), 0);

    await page.evaluate(
      () => (File.prototype.arrayBuffer = () => Promise.reject(new DOMException("", "NotFoundError"))),
    );
    await upload(page, "mark.png");
    await textBecomes(page, "#problem", /^The browser cannot read mark\.png/);
    await page.evaluate(() => delete File.prototype.arrayBuffer);
    await button(page, "Try again").click();
    assert.deepEqual(await pixel(page), [254, 253, 252]);
  },

  async "a file that is deleted after it was chosen still works"(page) {
    copyFileSync("mark.png", "brief.png");
    await open(page, "#/");
    await upload(page, "brief.png");
    rmSync("brief.png");
    await addStep(page, "invert");
    assert.deepEqual(await pixel(page), [254, 253, 252]);
  },

  async "a server that is away or fails says so, and can be tried again"(page) {
    await page.route(/v1\/ops/, (route) => route.abort(), { times: 1 });
    await page.route(/filter\/invert/, (route) => route.fulfill({ status: 502, body: "<b>" }), { times: 1 });
    await open(page, "#invert");
    await textBecomes(page, "#problem", /^No answer from the server/);
    await button(page, "Try again").click();
    await textBecomes(page, "#problem", /answered 502/);
    await assertNothingToSave(page);
    await button(page, "Try again").press("Enter");
    assert.deepEqual(await pixel(page), INVERTED);
    assert.ok(await page.isHidden("#notice"));
  },

  async "a server that hangs says so, and can be tried again"(page) {
    await open(page, "#/");
    await page.evaluate(() => {
      const { setTimeout: later } = window;
      window.setTimeout = (act, ms) => later(act, ms > 5000 ? 0 : ms); // Skips the page's long wait.
    });
    let count = 0;
    await page.route(/filter\/invert/, (route) => count++ && route.continue());
    await Promise.all([page.waitForRequest(/filter\/invert/), addStep(page, "invert")]);
    await textBecomes(page, "#problem", /has not answered yet/);
    await button(page, "Try again").click();
    assert.deepEqual(await pixel(page), INVERTED);
    assert.ok(await page.isHidden("#notice"));
  },

  async "a token is asked for, refused, used, and kept out of the address and the code"(page) {
    await open(page, "#invert", LOCKED_URL);
    await page.keyboard.type("wrong");
    await page.keyboard.press("Enter");
    await textBecomes(page, "#token-dialog[open] .error", /refused that token/);
    await page.keyboard.type(TOKEN);
    await page.keyboard.press("Enter");
    assert.deepEqual(await pixel(page), INVERTED);
    await assertCodeEqualsDownload(page);
    await page.evaluate(() => (document.oncopy = () => (window.copied = String(getSelection()))));
    await button(page, "Copy").click();
    const copied = await page.evaluate(() => window.copied);
    assert.equal(copied, await page.textContent("#code"));
    assert.ok(!(page.url() + copied).includes(TOKEN));
  },

  async "Reload and Back keep the image and the parts, which another tab does not get"(page) {
    await open(page, "#overlay:logo,at=nw,width=10");
    await upload(page, "ramp.png");
    await upload(page, "mark.png", ".step input[type=file]");
    const colours = async () => [await pixel(page), await pixel(page, "after", 20, 20)];
    const expected = [
      [1, 2, 3],
      [80, 120, 99],
    ];
    await page.reload();
    assert.deepEqual(await colours(), expected);
    // With this listener the browser loads the page again, where it might have kept it frozen.
    await page.evaluate(() => addEventListener("unload", () => {}));
    await page.goto(`${OPEN_URL}/healthz`);
    await page.goBack();
    assert.deepEqual(await colours(), expected);
    await page.evaluate(() => sessionStorage.clear());
    await page.reload();
    await textBecomes(page, "#source-name", /halves\.png/);
  },

  async "the Watermark example's logo can be saved, and its code runs"(page) {
    await open(page, "#/");
    await page.getByText("Watermark").click();
    const logo = await saved(button(page, "Save a copy"));
    writeFileSync(logo.name, logo.bytes);
    assert.deepEqual((await saved(page.locator("#source-name"))).bytes, readFileSync("halves.png"));
    await assertCodeEqualsDownload(page);
    assert.match(await page.textContent("#code"), /^curl --fail-with-body .*logo=@logo\.png/);
  },

  async "each overlay has its own file"(page) {
    await open(page, "#overlay:logo,at=nw,width=10/overlay:logo,width=10");
    await upload(page, "mark.png", ".step:first-child input[type=file]");
    await upload(page, "halves.png", ".step:last-child input[type=file]");
    assert.deepEqual([await pixel(page), await pixel(page, "after", 50, 39)], [[1, 2, 3], LEFT]);
    await assertCodeEqualsDownload(page);
  },

  async "odd file names and links stay text, on the page and in each language"(page) {
    const name = `<b>it's "$HOME"; a,b.png`;
    copyFileSync("halves.png", name);
    await open(page, "#overlay:logo,margin=0,opacity=1?format=jpeg&quality=40&progressive=yes", LOCKED_URL);
    await page.keyboard.type(TOKEN);
    await page.keyboard.press("Enter");
    await upload(page, name);
    await upload(page, "mark.png", ".step input[type=file]");
    assert.equal(await page.textContent("#source-name"), name);
    for (const language of ["curl", "Python", "JavaScript"]) await assertCodeEqualsDownload(page, language);

    await follow(page, "invert/<b>bold%");
    await textBecomes(page, ".step:nth-child(2) > .error", /<b>bold/);
    assert.equal(await page.locator("b").count(), 0);
  },
};

// Run by test_behind_a_web_app.py in a folder of test files. filterd is on another origin, behind nginx.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";

const { chromium } = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");
const { CHROMIUM, WEBAPP_URL } = process.env;
const UPLOADS = /\/v1\/multi/;

async function choose(page, file) {
  await page.setInputFiles("input", file);
  await page.waitForFunction(() => !document.querySelector("p").textContent.startsWith("Uploading"));
  return page.getByRole("status").textContent();
}

const widths = async (page) => (await page.getAttribute("#picture", "srcset")).match(/\d+w/g);

/** Of the middle pixel, to the nearest 40 levels. */
const colour = (page, id) =>
  page.locator(id).evaluate(async (picture) => {
    await picture.decode();
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(picture, 0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)].map((level) => Math.round(level / 40) * 40);
  });

const cases = {
  async "one upload, straight to filterd, gives every size and the placeholder"(page) {
    const posts = [];
    page.on("request", (request) => request.method() === "POST" && posts.push(request));
    assert.equal(await choose(page, "red.png"), "");
    assert.deepEqual(await widths(page), ["320w", "640w", "1280w"]);
    for (const id of ["#picture", "#placeholder"]) assert.deepEqual(await colour(page, id), [200, 40, 40]);
    assert.deepEqual(
      posts.map((post) => new URL(post.url()).origin === WEBAPP_URL),
      [true, false],
    );
    assert.equal(posts[1].headers().authorization, undefined);
  },

  async "a slow first upload never replaces a later one"(page) {
    const held = new Promise((resolve) => page.route(UPLOADS, resolve, { times: 1 }));
    await page.setInputFiles("input", "red.png");
    const first = await held;
    const cancelled = page.waitForEvent("requestfailed");
    assert.equal(await choose(page, "blue.png"), "");
    await first.continue();
    assert.equal(await cancelled, first.request());
    assert.deepEqual(
      [await widths(page), await colour(page, "#picture")],
      [
        ["320w", "500w"],
        [40, 40, 200],
      ],
    );
  },

  async "the same file can be tried again"(page) {
    await page.route(UPLOADS, (route) => route.abort(), { times: 1 });
    assert.match(await choose(page, "red.png"), /Try again/);
    assert.equal(await page.inputValue("input"), "");
    assert.equal(await choose(page, "red.png"), "");
  },

  async "a server that never answers is given up on"(page) {
    await page.evaluate(() => {
      const timeout = AbortSignal.timeout.bind(AbortSignal);
      AbortSignal.timeout = (ms) => timeout(ms / 100);
    });
    await page.route(UPLOADS, () => {});
    assert.match(await choose(page, "red.png"), /Try again/);
  },

  async "the app also works when opened as localhost"(page) {
    await page.goto(WEBAPP_URL.replace("127.0.0.1", "localhost"));
    assert.equal(await choose(page, "blue.png"), "");
  },

  async "visitors get advice that they can follow"(page) {
    assert.match(await choose(page, "cut.png"), /^That picture is damaged/);
    assert.match(await choose(page, "notes.pdf"), /^That file is not a picture/);
    assert.match(await choose(page, "huge.png"), /^That picture is too large/);
    assert.match(await choose(page, { name: "a.png", mimeType: "image/png", buffer: Buffer.of() }), /empty/);
    await page.route("**/upload-link", async (route) => {
      const { link } = await (await route.fetch()).json();
      await route.fulfill({ json: { link: link.replace("320", "321") } });
    });
    assert.match(await choose(page, "red.png"), /^The picture could not be uploaded/);
  },
};

test("the example web app", async (suite) => {
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-gpu", "--disable-quic"],
  });
  try {
    for (const [name, check] of Object.entries(cases))
      await suite.test(name, async () => {
        const page = await browser.newPage();
        page.setDefaultTimeout(120_000);
        assert.equal((await page.goto(`${WEBAPP_URL}/?utm_source=x`)).status(), 200);
        await check(page);
        await page.close();
      });
  } finally {
    await browser.close();
  }
});

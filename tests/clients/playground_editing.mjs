// The steps, the options and the address.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  addressBecomes,
  addStep,
  assertCodeEqualsDownload,
  button,
  follow,
  INVERTED,
  labelled,
  LEFT,
  open,
  OPEN_URL,
  pixel,
  saved,
  stepNames,
  textBecomes,
  upload,
} from "./playground_support.mjs";

const catalogue = async () => (await fetch(`${OPEN_URL}/v1/ops`)).json();

export default {
  async "add two steps, move a slider, reorder, remove"(page) {
    await open(page, "#/");
    await addStep(page, "invert");
    await addStep(page, "brightness");
    await labelled(page, "f").fill("0.2");
    assert.deepEqual([await pixel(page, "before"), await pixel(page)], [LEFT, [40, 20, 8]]);
    await addressBecomes(page, "#invert/brightness:0.2");

    await button(page, "Move brightness up").press("Enter");
    assert.deepEqual(await pixel(page), [244, 224, 212]);
    assert.equal(await page.evaluate(() => document.activeElement.closest("li").ariaLabel), "brightness");
    await button(page, "Remove brightness").press("Enter");
    assert.deepEqual(await pixel(page), INVERTED);
  },

  async "Undo takes back a step, a typed number or an image"(page) {
    await open(page, "#gray/invert/brightness:1");
    await button(page, "Remove gray").click();
    await labelled(page, "f value").selectText();
    await page.keyboard.type("0.25");
    await upload(page, "mark.png");

    await button(page, "Undo").click();
    assert.deepEqual(await pixel(page), [50, 25, 10]);
    await page.keyboard.press("Control+z");
    assert.deepEqual(await pixel(page), INVERTED);
    assert.equal(await labelled(page, "f value").inputValue(), "1");
    await page.keyboard.press("Control+z");
    assert.deepEqual(await stepNames(page), ["gray", "invert", "brightness"]);
    assert.equal(await page.getAttribute("#undo", "aria-disabled"), "true");
    await page.keyboard.press("Control+Shift+z");
    await button(page, "Redo").click();
    await addressBecomes(page, "#invert/brightness:0.25");
  },

  async "addresses of the first release restore steps, values and format"(page) {
    const rest = "threshold:otsu/conv:0,1,0,1,1,1,0,1,0,offset=3";
    await open(page, `#GREY/sharpen:amount=2,sigma=1.5/${rest}?format=JPG&quality=40&utm=x`);
    await addressBecomes(page, `#gray/sharpen:1.5,amount=2/${rest}?format=jpeg&quality=40`);
    assert.equal(await labelled(page, "amount value").inputValue(), "2");
    assert.equal((await saved(page.locator("#download"))).name, "halves-filtered.jpg");
    await follow(page, "crop:y=10,5,30,20?quality=40");
    await addressBecomes(page, "#crop:5,10,30,20");
  },

  async "a search finds steps by family and by other spellings"(page) {
    await open(page, "#/");
    await button(page, "Add a step").click();
    const meant = {
      grey: ["gray"],
      greyscale: ["gray"],
      edge: ["sobel", "scharr", "laplacian", "canny"],
      denoise: ["median", "bilateral"],
    };
    for (const [text, names] of Object.entries(meant)) {
      await page.fill("#search", text);
      const found = await page
        .locator("#families button")
        .evaluateAll((all) => all.map((each) => each.value));
      assert.deepEqual(found.slice(0, names.length), names);
    }
  },

  async "sliders take their range from the picture that their step sees"(page) {
    await open(page, "#redact:1,1,5,5/rotate:90/resize:x120/crop:1,1,5,5");
    const maxima = (name) => labelled(page, name).evaluateAll((all) => all.map((each) => each.max));
    assert.deepEqual(
      [await maxima("x"), await maxima("h")],
      [
        ["59", "79"],
        ["40", "120"],
      ],
    );
  },

  async "each format shows its own options, its picture and its size"(page) {
    await open(page, "#/");
    const [format, ...options] = (await catalogue()).options;
    for (const name of format.choices) {
      await page.locator("#format").getByText(name, { exact: true }).click();
      const colour = await pixel(page);
      assert.ok(
        colour.every((value, i) => Math.abs(value - LEFT[i]) < 6),
        `${name} shows ${colour}`,
      );
      const { length } = (await saved(page.locator("#download"))).bytes;
      const size = length < 1000 ? `${length} B` : `${(length / 1000).toFixed(1)} kB`;
      const isOpen = ["same", "auto"].includes(name);
      const title = { same: "PNG", auto: "[A-Z]+" }[name] ?? name.toUpperCase();
      assert.match(await page.textContent("#file-size"), new RegExp(`^${title} · ${size}$`));
      assert.deepEqual(
        await page.locator("#output .field > span:visible").allTextContents(),
        options
          .filter(({ formats }) => formats && (isOpen || formats.includes(name)))
          .map((each) => each.name),
      );
    }
  },

  async "every option that is offered reaches the server"(page) {
    await open(page, "#/");
    for (const { name, choices, example, min, formats, default: preset } of (await catalogue()).options) {
      const value = example ?? choices?.findLast((choice) => choice !== preset) ?? String(min + 1);
      const [request] = await Promise.all([
        page.waitForRequest(/filter\/invert/),
        follow(page, `invert?${new URLSearchParams({ format: formats?.[0] ?? "webp", [name]: value })}`),
      ]);
      assert.equal(new URL(request.url()).searchParams.get(name), value, name);
    }
    await follow(page, "/?format=webp");
    await labelled(page, "lossless").selectOption("yes");
    assert.deepEqual(await pixel(page), LEFT);
    await assertCodeEqualsDownload(page);
  },

  async "a warning, what a step found and a fused step are explained"(page) {
    await open(page, "#blur:2/invert/gamma:2/threshold:otsu");
    const notes = await page.locator(".step .note").allTextContents();
    assert.match(notes[2], /^Fused/);
    assert.match(notes[3], /^Found level \d+\.$/);
    assert.equal(await page.locator("#warnings li").count(), 0);
    await upload(page, "frames.gif");
    await textBecomes(page, "#warnings li", /more frames/);
    await follow(page, "/");
    await page.locator("summary").click();
    assert.deepEqual(await pixel(page), [0, 0, 0]);
    await labelled(page, "page").press("End");
    assert.deepEqual([await pixel(page, "before"), await pixel(page)], Array(2).fill([255, 255, 255]));
  },

  async "drop and paste work, with formats that browsers cannot show"(page) {
    await open(page, "#invert");
    for (const type of ["drop", "paste"]) {
      await upload(page, "mark.png");
      await page.evaluate(
        ([kind, bytes]) => {
          const data = { files: [new File([new Uint8Array(bytes)], "halves.tif")] };
          document.dispatchEvent(Object.assign(new Event(kind), { dataTransfer: data, clipboardData: data }));
        },
        [type, [...readFileSync("halves.tif")]],
      );
      assert.deepEqual([await pixel(page, "before"), await pixel(page)], [LEFT, INVERTED]);
    }
  },

  async "a GPU's answer adds the copies to the chart"(page) {
    await page.route(/filter\/invert/, async (route) => {
      const reply = await fetch(route.request().url(), { method: "POST", body: readFileSync("halves.png") });
      const timing = { ...JSON.parse(reply.headers.get("x-timing")), backend: "cuda", h2d_ms: 0.25 };
      const headers = { ...Object.fromEntries(reply.headers), "x-timing": JSON.stringify(timing) };
      await route.fulfill({ headers, body: Buffer.from(await reply.arrayBuffer()) });
    });
    await open(page, "#invert");
    assert.equal(await page.textContent("#backend"), "CUDA");
    assert.match(await page.textContent("#stages"), /To GPU0\.25 ms.*From GPU/);
  },

  async "every operation and every example works as it is offered, with both sides of one size"(page) {
    await open(page, "#/");
    await upload(page, "page.png");
    // These give floats, which PNG cannot hold, or need a matrix.
    const names = (await catalogue()).ops
      .map(({ name }) => name)
      .filter((name) => !["float", "distance", "project"].includes(name));
    // In the page, since a round trip for each click would cost more than the steps do.
    const outcomes = await page.evaluate(async (ops) => {
      const all = (selector) => [...document.querySelectorAll(selector)];
      const [viewer] = all("#viewer");
      document.body.hidden = true; // Nor is the drawing needed.
      async function outcome(...controls) {
        for (const control of controls) all(control)[0]?.click();
        await new Promise((resolve) => {
          new MutationObserver(() => viewer.ariaBusy === "false" && resolve()).observe(viewer, {
            attributes: true,
          });
        });
        const sizes = new Set(all("#viewer img").map((each) => `${each.naturalWidth}x${each.naturalHeight}`));
        return [document.body.dataset.status, all("#problem")[0].textContent, sizes.size].join();
      }
      const seen = {};
      for (const op of ops) seen[op] = await outcome("#steps .close", "#add", `#families [value="${op}"]`);
      for (const { hash, text } of all(".presets a")) seen[text] = await outcome(`[href="${hash}"]`);
      return seen;
    }, names);
    const examples = await page.locator(".presets a").allTextContents();
    assert.deepEqual(
      outcomes,
      Object.fromEntries([...names, ...examples].map((name) => [name, "current,,1"])),
    );
  },
};

/** These need more of the browser than WebDriver BiDi gives Playwright. */
export const chromiumOnly = {
  async "a double click removes one step"(page) {
    await open(page, "#gray/invert/sepia");
    await button(page, "Remove gray").dblclick();
    assert.deepEqual(await stepNames(page), ["invert", "sepia"]);
  },

  async "a first visit shows the real sample filtered, and Download saves it"(page) {
    await page.unrouteAll();
    await open(page, "");
    assert.notDeepEqual(await pixel(page), await pixel(page, "before"));
    assert.deepEqual(await page.locator("#stages dt").allTextContents(), [
      "Queue",
      "Decode",
      "Filter",
      "Encode",
    ]);
    await follow(page, "fit:60x60");
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
    assert.deepEqual(
      { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) },
      await saved(page.locator("#download")),
    );
  },

  async "Choose opens the file picker, and a pinch zooms"(page) {
    await open(page, "#/");
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      button(page, "Choose…").press("Enter"),
    ]);
    await chooser.setFiles("mark.png");
    assert.deepEqual(await pixel(page), [1, 2, 3]);

    const { x: left, y: top, width: fitted } = await page.locator("#after img").boundingBox();
    const device = await page.context().newCDPSession(page);
    const touch = (type, ...xs) =>
      device.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: xs.map((x, id) => ({ x: left + x, y: top + 100, id })),
      });
    await touch("touchStart", 40, 80);
    await touch("touchMove", 20, 100);
    await touch("touchEnd");
    await page.waitForFunction(
      (twice) => Math.abs(document.querySelector("#after img").width - twice) < 2,
      2 * fitted,
    );
  },
};

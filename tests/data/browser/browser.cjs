// Opens the address that is the script's first argument, and fails if the page has an error.
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

const PATIENCE = 90_000;

exports.inBrowser = async (play, options = {}) => {
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", timeout: 120_000 });
  const context = await browser.newContext({
    viewport: { width: 1400, height: 800 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(PATIENCE);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("dialog", (dialog) => errors.push(`a dialog said ${dialog.message()}`));
  page.on("console", (line) => line.text().includes("Content Security Policy") && errors.push(line.text()));
  try {
    await page.goto(process.argv[2]);
    await play(page, ...process.argv.slice(3));
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
};

// Waits until a text is within the window, and not only somewhere on the page.
exports.seeOnScreen = async (page, selector, text) => {
  const isOnScreen = ([selector, text]) =>
    [...document.querySelectorAll(selector)].some((element) => {
      const box = element.getBoundingClientRect();
      return element.textContent.includes(text) && element.checkVisibility() && box.top >= 0 && box.top < innerHeight;
    });
  for (const started = Date.now(); !(await page.evaluate(isOnScreen, [selector, text])); ) {
    assert(Date.now() - started < PATIENCE, `${text} is not on screen in ${selector}`);
    await page.waitForTimeout(50);
  }
};

const assert = require("node:assert/strict");
const axe = require("axe-core");
const { inBrowser } = require("./browser.cjs");

inBrowser(async (page, session) => {
  await page.locator("a.title").first().waitFor();
  const { origin } = new URL(page.url());
  const pages = {
    "/": ".live",
    "/?q=lamp": ".hit mark",
    "/?since=someday": ".problem",
    "/usage": ".chart",
    "/journal": ".files",
    "/file?path=lamp.rs": ".step",
    "/notes": ".hit",
    "/nowhere": ".message",
    [`/session/${session}?expand=true&find=lamp`]: "#facts dl",
  };
  const check = async (where) => {
    const { violations } = await page.evaluate("axe.run()");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    assert.deepEqual(found, [], where);
    const overflow = await page.evaluate("document.documentElement.scrollWidth - innerWidth");
    assert(overflow <= 0, `${where} is ${overflow} pixels too wide`);
  };
  for (const [address, lastToLoad] of Object.entries(pages)) {
    await page.goto(origin + address);
    await page.locator(lastToLoad).first().waitFor({ state: "attached" });
    await page.evaluate(axe.source);
    for (const [colorScheme, width] of [["dark", 1400], ["light", 1400], ["light", 360]]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      await check(`${address}, ${colorScheme}, ${width} wide`);
    }
  }
  await page.getByRole("button", { name: "About" }).click();
  await page.getByText("Copy resume command").waitFor();
  await check("the facts on a phone");
  await page.keyboard.press("Escape");
  await page.keyboard.press("?");
  await page.getByRole("dialog").waitFor();
  await check("the keys");
});

const assert = require("node:assert/strict");
const { inBrowser } = require("./browser.cjs");

inBrowser(async (page) => {
  const assertHarmless = async () => {
    assert.match(await page.locator("main").textContent(), /<(script|img)/);
    const live = "main :is(script, iframe, u, img:not([src^='data:image/png']), [href^=javascript])";
    assert.equal(await page.locator(live).count(), 0, page.url());
  };
  await page.locator("a.title").click();
  await page.locator("#steps img").waitFor();
  await page.keyboard.type("ef<script>");
  await page.locator("#steps mark").first().waitFor();
  await page.locator("#facts dl").waitFor();
  await assertHarmless();

  const { origin } = new URL(page.url());
  for (const address of ["/?q=<script>", "/journal", "/notes", "/file?path=<i>.rs", "/?since=<script>"]) {
    await page.goto(origin + address);
    await page.locator("#content").waitFor();
    if (address.startsWith("/file")) await page.locator("#content .diff").waitFor({ state: "attached" });
    await assertHarmless();
  }
});

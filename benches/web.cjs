// Measures the web app in Chromium: from a keystroke or a click until the answer is painted.
//
//     NODE_PATH=target/tools/node_modules node benches/web.cjs BINARY CORPUS [ARCHIVE]
//
// CORPUS is what make_corpus.py wrote. A session of 100,000 messages is added beside it. Memory is
// read from /proc, so only on Linux.
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { chromium } = require("playwright-core");

const TURNS = 25_000;
const RUNS = 5;
const NATIVE_ID = crypto.randomUUID();

/**
 * Four messages, as Claude Code writes them.
 * @param {number} turn
 * @returns {string}
 */
function linesOf(turn) {
  const call = { type: "tool_use", id: `call${turn}`, name: "Bash", input: { command: `make part${turn}` } };
  const contents = [
    ["user", `Build part ${turn} of the long wall`],
    ["assistant", [call]],
    ["user", [{ type: "tool_result", tool_use_id: call.id, content: `built ${turn}\n`.repeat(20) }]],
    ["assistant", [{ type: "text", text: `Part **${turn}** stands:\n\n\`\`\`rust\nlet part = ${turn};\n\`\`\`` }]],
  ];
  const lines = contents.map(([role, content], index) => {
    const number = turn * 4 + index;
    const timestamp = new Date(Date.UTC(2026, 0, 1) + number * 1000).toISOString();
    const links = { uuid: `${NATIVE_ID}-${number}`, parentUuid: number > 0 ? `${NATIVE_ID}-${number - 1}` : null, sessionId: NATIVE_ID };
    return `${JSON.stringify({ type: role, ...links, cwd: "/wall", timestamp, message: { role, content } })}\n`;
  });
  return lines.join("");
}

/**
 * @param {string} label
 * @param {(run: number) => Promise<number>} measure
 */
async function report(label, measure) {
  const times = [];
  for (let run = 0; run < RUNS; run++) times.push(await measure(run));
  times.sort((a, b) => a - b);
  console.log(`| ${label} | ${times[RUNS >> 1].toFixed(0)} ms | ${times[RUNS - 1].toFixed(0)} ms |`);
}

/**
 * Runs in the page. Types into the search box, or else follows a link.
 * @param {{ query?: string, address?: string }} action
 * @returns {Promise<number>}
 */
function timeUntilPainted({ query, address }) {
  return new Promise((resolve) => {
    const start = performance.now();
    const afterPaint = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    document.addEventListener("shown", afterPaint, { once: true });
    if (address) return document.body.appendChild(Object.assign(document.createElement("a"), { href: address })).click();
    const box = /** @type {HTMLInputElement} */ (document.querySelector("#search input"));
    box.focus();
    box.value = query ?? "";
    box.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

/**
 * @param {string} binary
 * @param {string} corpus
 * @param {string | undefined} archive
 */
async function main(binary, corpus, archive) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "sessions-web-"));
  const transcript = path.join(scratch, "projects/-wall", `${NATIVE_ID}.jsonl`);
  fs.mkdirSync(path.dirname(transcript), { recursive: true });
  fs.writeFileSync(transcript, Array.from({ length: TURNS }, (_, turn) => linesOf(turn)).join(""));
  const env = { HOME: corpus, CLAUDE_CONFIG_DIR: scratch, SESSIONS_HOME: archive ?? path.join(scratch, "archive") };
  execFileSync(binary, ["import"], { env });

  const server = spawn(binary, ["serve", "--port", "0", "--no-open"], { env });
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 850 } });
    const address = String(await once(server.stdout, "data")).trim();
    const startAnew = async () => {
      await page.goto(address);
      await page.locator("a.title").first().waitFor();
      // What the last page asked for may still be at work.
      await page.waitForTimeout(800);
    };
    console.log("| | Median | Slowest |\n|---|---|---|");
    const { queries } = JSON.parse(fs.readFileSync(path.join(corpus, "manifest.json"), "utf8"));
    for (const query of Object.values(queries)) {
      await report(`Results for ${query}`, () => startAnew().then(() => page.evaluate(timeUntilPainted, { query })));
    }
    for (const place of ["", "?at=50000", "?end=true"]) {
      const action = { address: `/session/${NATIVE_ID}${place}` };
      await report(`First screen ${place}`, () => startAnew().then(() => page.evaluate(timeUntilPainted, action)));
    }
    await report("A new turn", async (run) => {
      await page.waitForTimeout(1000 + run * 130);
      const start = performance.now();
      fs.appendFileSync(transcript, linesOf(TURNS + run));
      await page.locator("#steps").getByText(`Build part ${TURNS + run} `).waitFor();
      return performance.now() - start;
    });
    const peak = fs.readFileSync(`/proc/${server.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/);
    console.log(`| Peak resident memory | ${(Number(peak?.[1]) / 1000).toFixed(0)} MB | |`);
  } finally {
    await browser.close();
    server.kill();
    fs.rmSync(scratch, { recursive: true });
  }
}

main(path.resolve(process.argv[2]), path.resolve(process.argv[3]), process.argv[4]);

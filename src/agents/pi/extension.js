
// Written by `sessions setup pi`, and removed by its --remove.
// It passes Pi's events to `sessions hook` in the shape that the other agents use.
import { execFile } from "node:child_process";

// Gives the context that the hook has for the model, if it has any.
const hook = (hook_event_name, { cwd, sessionManager }, source) =>
  new Promise((resolve) => {
    const session_id = sessionManager.getSessionId();
    const options = { env: { ...process.env, ...variables }, timeout: 10000 };
    const child = execFile(program, ["hook", "--agent", "pi"], options, (_error, output) => resolve(output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name, session_id, source, cwd }));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
    .catch(() => undefined);

// The handlers return nothing unless they mean to: Pi takes a value for an instruction.
export default function (pi) {
  let waitingContext;
  pi.on("session_start", async (event, context) => {
    // After a reload of the extensions, the model still has what it was told.
    if (event.reason !== "reload") waitingContext = await hook("SessionStart", context, "startup");
  });
  pi.on("session_before_compact", async (_event, context) => {
    await hook("PreCompact", context);
  });
  pi.on("session_compact", async (_event, context) => {
    waitingContext = await hook("SessionStart", context, "compact");
  });
  pi.on("before_agent_start", async () => {
    const content = waitingContext;
    waitingContext = undefined;
    if (content) return { message: { customType: "sessions", content, display: false } };
  });
  pi.on("agent_end", async (_event, context) => {
    await hook("Stop", context);
  });
  pi.on("session_shutdown", async (event, context) => {
    if (event.reason !== "reload") await hook("SessionEnd", context);
  });
}

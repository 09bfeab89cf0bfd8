
// Written by `sessions setup opencode`, and removed by its --remove.
// It passes OpenCode's events to `sessions hook` in the shape that the other agents use.
import { execFile } from "node:child_process";

export const Sessions = async ({ directory }) => {
  const hook = (hook_event_name, session_id, source) =>
    new Promise((resolve) => {
      const options = { env: { ...process.env, ...variables }, timeout: 10000 };
      const child = execFile(program, ["hook", "--agent", "opencode"], options, (_error, output) => resolve(output));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ hook_event_name, session_id, source, cwd: directory }));
    })
      .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
      .catch(() => undefined);
  const contexts = new Map();
  return {
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type === "session.idle") await hook("Stop", id);
      if (event.type === "session.compacted") contexts.set(id, hook("SessionStart", id, "compact"));
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await hook("PreCompact", sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!contexts.has(sessionID)) contexts.set(sessionID, hook("SessionStart", sessionID, "startup"));
      const context = await contexts.get(sessionID);
      if (context) system.push(context);
    },
  };
};

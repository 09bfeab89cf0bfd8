
// Written by `sessions setup opencode`, and removed by its --remove.
// It passes OpenCode's events to `sessions hook` in the shape that the other agents use.
import { execFile } from "node:child_process";

const hooksFor = (cwd) => {
  const hook = (hook_event_name, session_id, source) =>
    new Promise((resolve) => {
      const options = { env: { ...process.env, ...variables }, timeout: 10000 };
      const child = execFile(program, ["hook", "--agent", "opencode"], options, (_error, output) => resolve(output));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ hook_event_name, session_id, source, cwd }));
    })
      .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
      .catch(() => undefined);
  const contexts = new Map();
  return {
    stop: (id) => hook("Stop", id),
    beforeCompaction: (id) => hook("PreCompact", id),
    afterCompaction: (id) => contexts.set(id, hook("SessionStart", id, "compact")),
    context: (id) => {
      if (!contexts.has(id)) contexts.set(id, hook("SessionStart", id, "startup"));
      return contexts.get(id);
    },
    knows: (id) => contexts.has(id),
  };
};

// Version 1 calls this.
export const Sessions = async ({ directory }) => {
  const hooks = hooksFor(directory);
  return {
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type === "session.idle") await hooks.stop(id);
      if (event.type === "session.compacted") hooks.afterCompaction(id);
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await hooks.beforeCompaction(sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = await hooks.context(sessionID);
      if (context) system.push(context);
    },
  };
};

// Version 2 calls this, once for each folder that its server works in.
const setup = async ({ location, session, event }) => {
  // Late releases of version 1 call it too, with nothing to hook into.
  if (!session?.hook) return;
  const hooks = hooksFor(location.directory);
  await session.hook("context", async ({ sessionID, system }) => {
    const text = await hooks.context(sessionID);
    if (text) system.push({ type: "text", text });
  });
  await session.hook("compaction", async ({ sessionID }) => {
    await hooks.context(sessionID);
    await hooks.beforeCompaction(sessionID);
  });
  const ends = ["succeeded", "failed", "interrupted"].map((outcome) => `session.execution.${outcome}`);
  const types = [...ends, "session.compaction.ended"];
  const unloaded = new AbortController();
  const listen = async () => {
    for await (const { type, data } of event.subscribe({ types, signal: unloaded.signal })) {
      if (!hooks.knows(data?.sessionID)) continue;
      if (ends.includes(type)) hooks.stop(data.sessionID);
      else hooks.afterCompaction(data.sessionID);
    }
  };
  listen().catch(() => {});
  return () => unloaded.abort();
};

export default { id: "sessions", server: Sessions, setup };

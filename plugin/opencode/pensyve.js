// Pensyve for OpenCode. `pensyve setup` writes this module, with the paths below filled in.
// It adds the MCP server, and passes each event to that server in the hook format that the other hosts use.

import { execFile } from "node:child_process";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

const PYTHON = "@PYTHON@";
const SERVE = "@SERVE@";
const SEND = "@SEND@";
const SKILLS = "@SKILLS@";

const HOOK_MILLISECONDS = 10_000;
const CONNECT_MILLISECONDS = 3_000;
// For each character of a toast. A long one holds a command to copy.
const READING_MILLISECONDS = 100;
const BEFORE = ["bash", "edit", "write", "apply_patch"];
const AFTER = [...BEFORE, "read"];

/**
 * @typedef {{additionalContext?: string, permissionDecisionReason?: string}} Said
 * @typedef {{systemMessage?: string, hookSpecificOutput?: Said}} Reply
 */

/**
 * Never fails, since a hook that throws stops the turn.
 * @param {object} event
 * @returns {Promise<Reply>}
 */
async function send(event) {
  const [program, ...rest] = [...SEND, String(process.pid)];
  try {
    const printed = await new Promise((resolve) => {
      const options = { timeout: HOOK_MILLISECONDS, windowsHide: true };
      const child = execFile(program, rest, options, (_error, output) => resolve(output));
      child.stdin?.on("error", () => {}).end(JSON.stringify(event));
    });
    return JSON.parse(printed);
  } catch {
    return {};
  }
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Pensyve = async ({ client, directory }) => {
  /** @type {Map<string, string | undefined>} The parent of each session that has been seen. */
  const parents = new Map();
  /** @type {Map<string, Promise<Said>>} OpenCode builds the system prompt afresh for each request. */
  const briefings = new Map();
  /** @type {Map<string, string>} What was said before a tool call can only go with its result. */
  const waiting = new Map();
  /** @type {Promise<unknown>} */
  let capturing = Promise.resolve();
  /** @type {Promise<unknown> | undefined} */
  let connected;

  /**
   * @param {string} name
   * @param {string} session
   * @param {object} [fields]
   * @returns {Promise<Said>}
   */
  async function ask(name, session, fields) {
    const parent = parents.get(session);
    const who = parent ? { session_id: parent, agent_id: session } : { session_id: session };
    const reply = await send({ hook_event_name: name, cwd: directory, ...who, ...fields });
    if (reply.systemMessage) {
      const message = reply.systemMessage;
      const duration = message.length * READING_MILLISECONDS;
      client.tui.showToast({ body: { message, variant: "info", duration } }).catch(() => {});
    }
    return reply.hookSpecificOutput ?? {};
  }

  /**
   * The session's first message since OpenCode started brings its briefing.
   * @param {string} session
   * @param {string} prompt
   */
  async function onPrompt(session, prompt) {
    // `opencode run` would start the server only after this hook.
    connected ??= Promise.race([client.mcp.status().catch(() => {}), sleep(CONNECT_MILLISECONDS, null, { ref: false })]);
    await connected;
    const source = parents.has(session) ? "startup" : "resume";
    if (source === "resume") {
      const found = await client.session.get({ path: { id: session } }).catch(() => undefined);
      parents.set(session, found?.data?.parentID);
    }
    if (parents.get(session)) return ask("SubagentStart", session, { prompt });
    if (!briefings.has(session)) briefings.set(session, ask("SessionStart", session, { source }));
    await briefings.get(session);
    return ask("UserPromptSubmit", session, { prompt });
  }

  return {
    /** @param {import("@opencode-ai/plugin").Config & {skills?: {paths?: string[]}}} config */
    async config(config) {
      // The user's own entry may add variables, or turn the server off.
      const own = config.mcp?.pensyve;
      config.mcp = { ...config.mcp, pensyve: { ...own, type: "local", command: [PYTHON, ...SERVE] } };
      config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), SKILLS] };
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : []));
      const text = (await onPrompt(sessionID, typed.join("\n"))).additionalContext;
      // Parts are ordered by their ids.
      const id = `${parts.at(-1)?.id ?? "prt_"}p`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const text = sessionID && (await briefings.get(sessionID))?.additionalContext;
      // Some models take only one system message.
      if (text && !system[0]?.startsWith("You are a title generator")) system.push(`${system.pop() ?? ""}\n\n${text}`);
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (!BEFORE.includes(tool)) return;
      const said = await ask("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (said.permissionDecisionReason) throw new Error(said.permissionDecisionReason);
      if (said.additionalContext) waiting.set(callID, said.additionalContext);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      if (!AFTER.includes(tool)) return;
      const run = tool === "bash" ? { output: result.output, exit_code: result.metadata?.exit } : {};
      const said = await ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args, ...run });
      for (const text of [waiting.get(callID), said.additionalContext]) {
        if (text) result.output += `\n\n${text}`;
      }
      waiting.delete(callID);
    },

    async event({ event }) {
      if (event.type === "session.created") {
        parents.set(event.properties.info.id, event.properties.info.parentID);
      } else if (event.type === "session.idle" && briefings.has(event.properties.sessionID)) {
        capturing = Promise.all([capturing, ask("Stop", event.properties.sessionID)]);
      } else if (event.type === "session.compacted" && briefings.has(event.properties.sessionID)) {
        const session = event.properties.sessionID;
        // The new briefing tells where the work stands, so that is captured first.
        const briefing = ask("PreCompact", session).then(() => ask("SessionStart", session, { source: "compact" }));
        briefings.set(session, briefing);
      }
    },

    // Nothing else waits for an event's hook, and `opencode run` ends with its turn.
    async dispose() {
      await capturing;
    },
  };
};

// The Python test suite starts a gateway, and runs this with its address and an admin's key.
/* global AbortController, fetch, Response */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { env } from "node:process";
import { test } from "node:test";

import * as pensyve from "../dist/index.js";

const FACT = { entity: "src/部署 1%.ts", fact: "Releases go out on Tuesdays" };

function client(project, options = {}) {
  return new pensyve.Pensyve({ url: env.GATEWAY_URL, apiKey: env.GATEWAY_KEY, scope: { project }, ...options });
}

test("a fact is stored, found, corrected, reviewed, forgotten and restored", async () => {
  const memory = client("facts");
  const old = await memory.remember({ ...FACT, metadata: { ticket: 8 }, project: undefined });
  assert.equal((await memory.recall({ query: "release day", filters: { ticket: 8 } })).memories[0].id, old.id);
  assert.deepEqual((await client("another").recall({ query: "release day" })).memories, []);
  const { id } = await memory.correctMemory(old.id, { content: "Releases go out on Fridays" });
  assert.equal((await memory.getHistory(id)).history.length, 2);
  assert.equal((await memory.approve(id)).review, "approved");
  assert.equal((await memory.feedback({ memory_id: id, relevant: true })).id, id);
  const { snapshot_id } = await memory.forgetEntity(FACT.entity, { reason: "moved & renamed" });
  assert.equal((await memory.stats()).semantic, 0);
  assert.equal((await memory.restore({ id: snapshot_id })).restored_count, 1);
  assert.equal((await memory.getMemory(id)).metadata.ticket, 8);
  assert.equal((await memory.reject(id)).review, "rejected");
  assert.equal((await memory.remember({ ...FACT, fact: "Releases go out on Fridays" })).status, "blocked");
  assert.equal((await memory.eraseEntity(FACT.entity)).erased_count, 2);
});

test("an episode is recalled as a group", async () => {
  const memory = client("episodes");
  const { episode_id } = await memory.startEpisode({ participants: ["alice"] });
  await memory.addMessage(episode_id, { role: "user", content: "I bought three books" });
  const seen = await memory.observe({ about_entity: "alice", content: "She reads at night", episode_id });
  assert.equal((await memory.endEpisode(episode_id, { outcome: "success" })).memories_created, 2);
  assert.equal((await memory.recallGrouped({ query: "books" })).groups[0].session_id, episode_id);
  assert.equal((await memory.forgetMemory(seen.id)).forgotten_count, 1);
  assert.equal((await memory.inspect({ entity: "alice" })).memories.length, 1);
});

test("the other operations reach their routes", async () => {
  const memory = client("others");
  assert.equal((await memory.health()).status, "ok");
  assert.equal((await memory.createEntity({ name: "ci", kind: "tool" })).kind, "tool");
  assert.equal((await memory.audit({ limit: 1 })).entries[0].action, "declare_entity");
  assert.equal((await memory.activity({ days: 2 })).days.length, 2);
  assert.deepEqual((await memory.recentInjections()).injections, []);
  assert.equal((await memory.consolidate()).promoted, 0);
  await memory.remember({ entity: "ci", fact: "Builds run nightly" });
  await assert.rejects(memory.forgetNamespace(), pensyve.InvalidInput);
  assert.ok((await client(undefined).forgetNamespace()).snapshot_id);
});

test("a refusal has its class and the gateway's words, and is not sent again", async () => {
  let sent = 0;
  const memory = client("errors", { fetch: (...args) => (sent++, fetch(...args)) });
  await assert.rejects(memory.remember({ entity: "a", fact: "" }), { name: "InvalidInput", message: /fact is empty/ });
  await assert.rejects(memory.getMemory("00000000"), { name: "NotFound", status: 404 });
  for (const id of ["", ".", ".."]) await assert.rejects(memory.forgetMemory(id), pensyve.InvalidInput);
  assert.equal(sent, 2);
  for (const url of ["localhost:3000", "", undefined]) {
    await assert.rejects(client("errors", { url }).stats(), { name: "InvalidInput", message: /not a URL/ });
  }
  await assert.rejects(client("errors", { apiKey: "wrong" }).stats(), pensyve.NotAllowed);
  await memory.startEpisode({ participants: ["a"] }, { idempotencyKey: "job-1" });
  await assert.rejects(memory.startEpisode({ participants: ["b"] }, { idempotencyKey: "job-1" }), pensyve.StateConflict);
});

test("a write whose reply is lost happens once", async () => {
  const troubles = [() => Promise.reject(new TypeError("reset")), () => new Response("<html>", { status: 502 })];
  const losing = async (...args) => {
    const response = await fetch(...args);
    return troubles.shift()?.() ?? response;
  };
  const stored = await client("retries", { fetch: losing }).remember({ entity: "a", fact: "Sent three times" });
  assert.deepEqual([stored.status, troubles], ["created", []]);
});

test("a field that is new to the client is passed on", async () => {
  const newer = async (...args) => Response.json({ ...(await (await fetch(...args)).json()), added: 1 });
  assert.equal((await client("newer", { fetch: newer }).stats()).added, 1);
});

test("a slow, limited or foreign server ends the call", async (context) => {
  const server = createServer((request, response) => {
    if (request.url.startsWith("/v1/stats")) response.writeHead(429, { "Retry-After": "60" }).end();
    if (request.url.startsWith("/v1/health")) response.end("<html>");
  }).listen(0, "127.0.0.1");
  context.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/`;

  await assert.rejects(client("a", { url }).stats(), { name: "RateLimited", retryAfter: 60 });
  await assert.rejects(client("a", { url }).health(), { name: "PensyveError", message: /not a gateway's/ });
  await assert.rejects(client("a", { url, timeoutMs: 20, retries: 1 }).inspect(), pensyve.TimedOut);
  const controller = new AbortController();
  const waiting = client("a", { url }).inspect({}, { signal: controller.signal });
  controller.abort();
  await assert.rejects(waiting, { name: "AbortError" });
});

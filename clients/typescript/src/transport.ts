import { InvalidInput, refusal, TimedOut, Unavailable } from "./errors.js";
import type { components } from "./schema.js";

export type Scope = Pick<components["schemas"]["RecallRequest"], "project" | "user_id" | "agent_id" | "run_id">;

export interface Options {
  /** The gateway's address, such as `http://localhost:3000`. */
  url: string;
  apiKey?: string;
  /** Sent with every call. A call's own keys come first. */
  scope?: Scope;
  /** For each attempt. 30,000 by default. */
  timeoutMs?: number;
  /** How often a call is sent again after `Unavailable`. 2 by default. */
  retries?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Give your own to repeat a write safely after an error or a restart. By default each call has a new one. */
  idempotencyKey?: string;
}

const FIRST_PAUSE_MS = 250;

export async function send<Reply>(
  options: Options,
  method: "GET" | "POST" | "PATCH" | "DELETE",
  route: string,
  args: object = {},
  { signal, idempotencyKey = randomKey() }: CallOptions = {},
): Promise<Reply> {
  const { apiKey, timeoutMs = 30_000, retries = 2 } = options;
  const fields = Object.fromEntries([...defined(options.scope ?? {}), ...defined(args)]);
  if (!/^https?:\/\/[^/]/i.test(options.url)) {
    throw new InvalidInput(`"${options.url}" is not a URL; give one such as http://localhost:3000`);
  }
  const url = new URL(`${options.url.replace(/\/+$/, "")}/v1/${route}`);
  const headers = new Headers({ "Content-Type": "application/json", "Idempotency-Key": idempotencyKey });
  if (apiKey) headers.set("Authorization", `Bearer ${apiKey}`);
  // A redirect could turn a write into a GET that seems to succeed.
  const init: RequestInit = { method, headers, redirect: "manual" };
  if (method === "POST" || method === "PATCH") init.body = JSON.stringify(fields);
  else for (const [name, value] of Object.entries(fields)) url.searchParams.set(name, String(value));

  for (let attempt = 0; ; attempt++) {
    try {
      return await once<Reply>(options.fetch ?? fetch, url, init, timeoutMs, signal);
    } catch (error) {
      if (!(error instanceof Unavailable) || attempt >= retries) throw error;
      const asked = (error.retryAfter ?? 0) * 1000;
      if (asked > timeoutMs) throw error;
      await pause(asked + Math.min(FIRST_PAUSE_MS * 2 ** attempt, timeoutMs) * (0.5 + Math.random() / 2), signal);
    }
  }
}

/** An id or a name as one part of a path. One that is empty or a dot would lead to another route. */
export function part(text: string): string {
  if (/^\.{0,2}$/.test(text)) throw new InvalidInput(`"${text}" cannot stand in a URL's path; give an id or a name`);
  return encodeURIComponent(text);
}

async function once<Reply>(
  fetcher: typeof fetch,
  url: URL,
  init: RequestInit,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Reply> {
  const timeout = AbortSignal.timeout(timeoutMs);
  let response: Response, text: string;
  try {
    response = await fetcher(url, { ...init, signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
    text = await response.text();
  } catch (cause) {
    signal?.throwIfAborted();
    if (timeout.aborted) throw new TimedOut(`${url.origin} did not answer within ${timeoutMs} ms`, { cause });
    const remedy = "check the URL and, for a page, the gateway's PENSYVE_ALLOWED_ORIGINS";
    throw new Unavailable(`cannot reach ${url.origin}; ${remedy}`, { cause });
  }
  const body = parsed(text);
  if (!response.ok || !body) throw refusal(response, body);
  return body as Reply;
}

function parsed(text: string): object | undefined {
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}

function defined(fields: object): [string, unknown][] {
  return Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
}

/** `crypto.randomUUID` is missing on pages that are served without TLS. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

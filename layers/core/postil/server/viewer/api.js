// Requests to the server. Every failure is an ApiError whose message can be shown as it is.

import { forPeople } from "./messages.js";

export class ApiError extends Error {
  constructor(code, message, supersededBy = null) {
    super(message);
    this.code = code;
    this.supersededBy = supersededBy;
  }
}

// A gateway gives up after 30 s; without a limit, a lost reply would leave a spinner for ever.
const PATIENCE_MS = 45_000;
const SILENCE_MS = 30_000;
const REFUSAL_MS = 10_000;
const PAUSES_MS = [250, 500, 1000, 2000, 4000, 8000];
const NO_ANSWER = "The server did not answer. Check that it is running and that you are online.";

let signInAgain;

/** `ask` resolves once the user has signed in anew. The requests that were refused meanwhile are then repeated. */
export const whenSignedOut = (ask) => (signInAgain = ask);

const askedAhead = new Map();

/** The next GET of this path takes this reply. If it fails, it resolves with null, and that GET asks for itself. */
export function askAhead(path) {
  // It may be sent before the sign-in and refused after it, which does not mean that the sign-in has ended.
  const reply = exchange(path, { method: "GET" }).then(valueOf).catch(() => null);
  askedAhead.set(path, reply);
  return reply;
}

/** A reply that nobody took would be out of date by the time that someone did. */
export const forgetAhead = (path) => askedAhead.delete(path);

export async function request(method, path, body) {
  const ahead = method === "GET" && askedAhead.get(path);
  askedAhead.delete(path);
  if (ahead && (await ahead)) return ahead;
  const sent = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return valueOf(await exchangeSignedIn(path, { method, ...sent }));
}

function valueOf({ status, text }) {
  if (status >= 400) throw errorOf(status, text);
  return text ? JSON.parse(text) : null;
}

/** Whether a gateway turned the request away unread, so that even a write can be sent again. */
function wasThrottled({ status }, text, elapsed) {
  // AWS says 503 both when no function is free and when one has run out of time. Postil's own errors have a code.
  return status === 429 || (status === 503 && elapsed < REFUSAL_MS && !text.includes('"code"'));
}

async function exchange(path, options, refusals = 0) {
  const began = performance.now();
  let reply, text;
  try {
    reply = await fetch(`api/${path}`, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
    text = await reply.text();
  } catch {
    throw new ApiError("unavailable", NO_ANSWER);
  }
  if (refusals < PAUSES_MS.length && wasThrottled(reply, text, performance.now() - began)) {
    await new Promise((done) => setTimeout(done, PAUSES_MS[refusals] * (0.5 + Math.random())));
    return exchange(path, options, refusals + 1);
  }
  return { status: reply.status, text };
}

async function exchangeSignedIn(path, options) {
  const reply = await exchange(path, options);
  if (reply.status !== 401 || path === "session" || !signInAgain) return reply;
  await signInAgain();
  return exchangeSignedIn(path, options);
}

/** Throws what a link would fail with, which the browser would otherwise show as a page of JSON. */
export async function checkLink(path) {
  const { status, text } = await exchangeSignedIn(path, { redirect: "manual" });
  if (status >= 400) throw errorOf(status, text);
}

function errorOf(status, text) {
  try {
    const { code, message, superseded_by } = JSON.parse(text).error;
    return new ApiError(code, forPeople(message), superseded_by);
  } catch {
    // A gateway or a bucket answered, in its own words.
    return new ApiError("unavailable", `The request failed with status ${status}. Try again in a moment.`);
  }
}

export const tool = (name, values = {}) => request("POST", `tools/${name}`, values);

function withQuery(path, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value != null)).toString();
  return query ? `${path}?${query}` : path;
}

export const documentPath = (id, rest, values) => withQuery(`documents/${encodeURIComponent(id)}/${rest}`, values);

export const folioPath = (id, { page, at, start, end, asText }) => documentPath(id, "folio", { page, at, start, end, as_text: asText });

export const pageImageUrl = (id, page) => `api/${documentPath(id, `pages/${page ?? 1}/image`, { as_jpeg: true })}`;

/** A list among the values repeats its name. */
export function findingsPath(route, values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  return `findings/${route}?${new URLSearchParams(pairs)}`;
}

export const aboutLibrary = (rest, values) => request("GET", withQuery(`library/${rest}`, values));

export const about = (id, rest, values) => request("GET", documentPath(id, rest, values));

/** Every item of a result that comes in pages. */
export async function every(field, ask) {
  const items = [];
  let cursor = null;
  do {
    const page = await ask(cursor);
    items.push(...page[field]);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** Sends a file to a signed link. Not with `fetch`, which tells no progress. */
export function send(file, { url, method, headers }, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.open(method, url);
    for (const [name, value] of Object.entries(headers)) {
      // The browser sets the length itself, and refuses to be told.
      if (name.toLowerCase() !== "content-length") transfer.setRequestHeader(name, value);
    }
    // A large file may take any time, so the limit is on silence.
    let silence;
    const listen = () => {
      clearTimeout(silence);
      silence = setTimeout(() => transfer.abort(), SILENCE_MS);
    };
    transfer.upload.onprogress = (event) => {
      listen();
      onProgress(event.loaded / (event.total || 1));
    };
    transfer.onload = () => (transfer.status < 300 ? resolve() : reject(errorOf(transfer.status, transfer.response)));
    transfer.onerror = () => reject(new ApiError("unavailable", "The upload was cut off. Check the connection."));
    transfer.onabort = () => reject(new ApiError("unavailable", "The upload timed out. Check the connection."));
    transfer.onloadend = () => clearTimeout(silence);
    signal.addEventListener("abort", () => transfer.abort());
    listen();
    transfer.send(file);
  });
}

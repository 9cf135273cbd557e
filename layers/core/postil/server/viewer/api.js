// Requests to the server. Every failure is an ApiError whose message can be shown as it is.

export class ApiError extends Error {
  constructor(code, message, supersededBy = null) {
    super(message);
    this.code = code;
    this.supersededBy = supersededBy;
  }
}

// A gateway gives up after 30 s; without a limit, a lost reply would leave a spinner for ever.
const PATIENCE_MS = 45_000;

export async function request(method, path, body) {
  const sent = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  let reply, text;
  try {
    reply = await fetch(`api/${path}`, { method, signal: AbortSignal.timeout(PATIENCE_MS), ...sent });
    text = await reply.text();
  } catch {
    throw new ApiError("unavailable", "The server did not answer. Check that it is running and that you are online.");
  }
  if (reply.status === 401 && path !== "session") dispatchEvent(new Event("signedout"));
  if (!reply.ok) throw errorOf(reply.status, text);
  return text ? JSON.parse(text) : null;
}

function errorOf(status, text) {
  try {
    const { code, message, superseded_by } = JSON.parse(text).error;
    return new ApiError(code, message, superseded_by);
  } catch {
    // A gateway or a bucket answered, in its own words.
    return new ApiError("unavailable", `The request failed with status ${status}. Try again in a moment.`);
  }
}

export const tool = (name, values = {}) => request("POST", `tools/${name}`, values);

export function documentPath(id, rest, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value != null)).toString();
  return `documents/${encodeURIComponent(id)}/${rest}${query && `?${query}`}`;
}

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
export function send(file, { url, method, headers }, onProgress) {
  return new Promise((resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.open(method, url);
    for (const [name, value] of Object.entries(headers)) {
      // The browser sets the length itself, and refuses to be told.
      if (name.toLowerCase() !== "content-length") transfer.setRequestHeader(name, value);
    }
    transfer.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    transfer.onload = () => (transfer.status < 300 ? resolve() : reject(errorOf(transfer.status, transfer.response)));
    transfer.onerror = () => reject(new ApiError("unavailable", "The upload was cut off. Check the connection."));
    transfer.send(file);
  });
}

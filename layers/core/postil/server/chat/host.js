// Talks to the chat that shows this app: JSON-RPC over postMessage, as the MCP Apps extension defines it.

const PROTOCOL_VERSION = "2026-01-26";
const awaited = new Map();
const listeners = new Map();
let lastId = 0;

const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

export function askHost(method, params) {
  return new Promise((resolve, reject) => {
    awaited.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
}

export const whenTold = (method, listener) => listeners.set(`ui/notifications/${method}`, listener);

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params, result, error } = data;
  if (!method) {
    if (error) awaited.get(id)?.reject(new Error(error.message));
    else awaited.get(id)?.resolve(result);
    awaited.delete(id);
  } else if (id === undefined) {
    listeners.get(method)?.(params);
  } else if (method === "ping" || method === "ui/resource-teardown") {
    post({ id, result: {} });
  } else {
    post({ id, error: { code: -32601, message: "Method not found" } });
  }
});

function takeTheme({ theme }) {
  if (theme) document.documentElement.dataset.theme = theme;
}

/** Listeners are set before this, since the host tells of the tool's call as soon as it is done. */
export async function connect() {
  whenTold("host-context-changed", takeTheme);
  const appInfo = { name: "postil", version: "1" };
  const { hostContext } = await askHost("ui/initialize", { appInfo, appCapabilities: {}, protocolVersion: PROTOCOL_VERSION });
  takeTheme(hostContext ?? {});
  post({ method: "ui/notifications/initialized" });
  const tellSize = () => post({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.offsetHeight) } });
  new ResizeObserver(tellSize).observe(document.body);
}

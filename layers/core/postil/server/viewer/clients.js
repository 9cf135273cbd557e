// The clients that the signed-in key has let in, such as a chat's connector.

import { request } from "./api.js";
import { openDialog } from "./dialog.js";
import { failure, fill, h, loading } from "./dom.js";

const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

/** A client chooses its own name, so where it was sent back to is what tells it apart. */
function homeOf({ redirect_uri }) {
  const { protocol, host } = new URL(redirect_uri);
  return protocol.startsWith("http") ? host : `the app that opens ${protocol} links`;
}

export function clientList() {
  const heading = h("h3", { tabindex: -1 }, "Connected clients");
  const body = h("div", null, loading("Looking for clients…"));

  async function load() {
    try {
      const { clients } = await request("GET", "clients");
      fill(body, clients.length ? h("ul", null, clients.map(row)) : h("p.faint", null, "No client is connected with this key."));
    } catch (error) {
      fill(body, failure("The clients could not be listed", error), h("button", { type: "button", onclick: load }, "Try again"));
    }
  }

  function row(client) {
    const facts = `At ${homeOf(client)}. Connected ${day(client.connected_at)}, last renewed ${day(client.refreshed_at)}.`;
    const button = h("button", { type: "button", "aria-label": `Disconnect ${client.name}`, onclick: () => confirm(client) }, "Disconnect");
    return h("li", null, h("div", null, h("bdi", null, client.name), h("p.faint", null, facts)), button);
  }

  function confirm(client) {
    openDialog({
      title: "Disconnect this client?",
      body: h("p", null, h("bdi", null, client.name), " loses its access at once. Your key and its other clients go on working."),
      verb: "Disconnect",
      isDangerous: true,
      action: () => request("DELETE", `clients/${client.id}`).then(load),
      after: () => heading.focus(),
    });
  }

  load();
  return h("section.clients", null, heading, body);
}

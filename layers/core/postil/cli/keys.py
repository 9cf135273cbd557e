"""postil keys."""

from typing import Annotated

from typer import Argument, Option, Typer

from postil.application.call import Role
from postil.application.store import Store
from postil.cli import options
from postil.cli.output import complain, print_json, say
from postil.server.auth.grants import Grants
from postil.server.auth.keys import Keys
from postil.settings import Settings, load_settings

commands = Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Make, list and revoke API keys, and disconnect their clients."
)


def _keys_of(settings: Settings) -> Keys:
    return Keys(Store(settings).backends.records)


@commands.command("create")
def create(
    name: Annotated[str, Argument(metavar="NAME", help="Who holds it. Recorded as the author of what they write.")],
    workspace: options.Workspace = None,
    role: Annotated[Role, Option(help="What it may do.")] = "write",
    store: options.Store = None,
    stack: options.Stack = None,
    as_json: options.AsJson = False,
) -> None:
    """Make a key. A store's first key turns authentication on for good."""
    settings = load_settings(store=store, stack=stack, workspace=workspace)
    keys = _keys_of(settings)
    was_required = keys.are_required()
    key, secret = keys.create(name, settings.workspace, role)
    if as_json:
        print_json({"id": key.id, "key": secret, "workspace": key.workspace, "role": key.role})
        return
    # The key alone goes to stdout, for `POSTIL_KEY=$(postil keys create …)`.
    say(secret)
    complain(f"Key {key.id} has the role {key.role} in the workspace {key.workspace}. It is not shown again.")
    if not was_required:
        complain("From now on, every client of this store's server needs a key.")


@commands.command("list")
def list_keys(
    workspace: Annotated[str | None, Option(metavar="NAME", help="Only this workspace's keys.")] = None,
    store: options.Store = None,
    stack: options.Stack = None,
    as_json: options.AsJson = False,
) -> None:
    """List the keys, without their secrets, and the clients that each has connected."""
    records = Store(load_settings(store=store, stack=stack)).backends.records
    keys = [key for key in Keys(records).list() if workspace in (None, key.workspace)]
    grants = Grants(records, Keys(records))
    if as_json:
        listed = []
        for key in keys:
            clients = [client.model_dump(mode="json") for client in grants.connections(key)]
            listed.append(key.model_dump(mode="json") | {"clients": clients})
        print_json({"keys": listed})
        return
    width = max((len(key.workspace) for key in keys), default=0)
    for key in keys:
        state = f"  (revoked {key.revoked_at:%Y-%m-%d})" if key.revoked_at else ""
        say(f"{key.id}  {key.created_at:%Y-%m-%d}  {key.workspace:{width}}  {key.role:5}  {key.name}{state}")
        for client in grants.connections(key):
            dates = f"connected {client.connected_at:%Y-%m-%d}, last renewed {client.refreshed_at:%Y-%m-%d}"
            say(f"  {client.id}  {client.name} at {client.redirect_uri} ({dates})")
    if not keys:
        say("There are no keys. `postil keys create NAME` makes one.")


@commands.command("disconnect")
def disconnect(
    connection_id: Annotated[str, Argument(metavar="ID", help="A client's, from `postil keys list`.")],
    store: options.Store = None,
    stack: options.Stack = None,
    as_json: options.AsJson = False,
) -> None:
    """Disconnect one client at once. Its key, and the key's other clients, go on working."""
    records = Store(load_settings(store=store, stack=stack)).backends.records
    name = Grants(records, Keys(records)).disconnect(connection_id)
    if as_json:
        print_json({"id": connection_id, "name": name})
    else:
        say(f"Disconnected {connection_id} ({name}).")


@commands.command("revoke")
def revoke(
    key_id: Annotated[str, Argument(metavar="ID", help="From `postil keys list`.")],
    store: options.Store = None,
    stack: options.Stack = None,
    as_json: options.AsJson = False,
) -> None:
    """Revoke a key at once, with the browsers and clients that it signed in and its links."""
    key = _keys_of(load_settings(store=store, stack=stack)).revoke(key_id)
    if as_json:
        print_json(key.model_dump(mode="json"))
    else:
        say(f"Revoked {key.id} ({key.name}).")

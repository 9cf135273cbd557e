"""An OAuth client that takes one step at a time, so that a test can get any of them wrong."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

CALLBACK = "https://app.example/callback"
VERIFIER = "a-verifier-" * 5
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


class Connector:
    """It follows no redirect, so nothing is ever sent to its callback. A field of None is left out."""

    def __init__(self, server, client_id=None, **metadata):
        self.server, self.own = server, {"client_id": client_id}
        if client_id is None:
            usual = {"client_name": "Probe", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
            self.registration = server.post("/register", json=usual | metadata)
            self.own = {name: self.registration.json().get(name) for name in ("client_id", "client_secret")}

    def page(self, key=None, headers=None, **changes):
        """With a key, what submitting the form gives."""
        usual = {"response_type": "code", "redirect_uri": CALLBACK, "state": "a b&c", "code_challenge": CHALLENGE}
        query = _given(usual | {"client_id": self.own["client_id"], "code_challenge_method": "S256"} | changes)
        if key is None:
            return self.server.get("/authorize", params=query, headers=headers)
        return self.server.post("/authorize", params=query, data={"key": key}, headers=headers)

    def answer(self, key, **changes):
        reply = self.page(key, **changes)
        assert reply.status_code == 303, reply.text
        return dict(parse_qsl(urlsplit(reply.headers["location"]).query))

    def code(self, key, **changes):
        return self.answer(key, **changes)["code"]

    def redeem(self, code, **changes):
        usual = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self.post("/token", **usual | changes).json()

    def sign_in(self, key, **changes):
        return self.redeem(self.code(key, **changes))

    def refresh(self, tokens, **changes):
        return self.post("/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes).json()

    def post(self, path, **fields):
        return self.server.post(path, data=_given(self.own | fields))

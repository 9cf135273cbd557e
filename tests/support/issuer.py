"""An OAuth issuer on loopback: discovery, registration, the code flow with PKCE, and keys. It lets anyone in."""

import base64
import hashlib
import secrets
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, RedirectResponse

from tests.support.http import listening

AUDIENCE = "https://postil.example/mcp"


def new_key(algorithm):
    if algorithm == "EdDSA":
        return ed25519.Ed25519PrivateKey.generate()
    return ec.generate_private_key(ec.SECP256R1()) if algorithm == "ES256" else rsa.generate_private_key(65537, 2048)


class LoopbackIssuer:
    def __init__(self, metadata_path):
        self.keys, self.grants, self.fetches, self.is_down, self.url = {}, {}, 0, False, None
        self.add_key("first")
        self.app = FastAPI()
        self.app.get(metadata_path)(self._metadata)
        self.app.get("/keys")(self._jwks)
        self.app.post("/register", status_code=201)(self._register)
        self.app.get("/authorize")(self._authorize)
        self.app.post("/token")(self._redeem)

    def add_key(self, kid, algorithm="ES256"):
        self.keys[kid] = (new_key(algorithm), algorithm)

    def token(self, kid="first", signer=None, **claims):
        """A claim of None is left out."""
        key, algorithm = signer or self.keys[kid]
        usual = {"iss": self.url, "aud": AUDIENCE, "exp": time.time() + 600, "sub": "u1"}
        claims = usual | {"workspace": "acme", "role": "write"} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(given, key, algorithm, {"kid": kid} if kid else {})

    def _metadata(self, request: Request):
        root = str(request.base_url)
        return {
            "issuer": self.url,
            "jwks_uri": f"{root}keys",
            "authorization_endpoint": f"{root}authorize",
            "token_endpoint": f"{root}token",
            "registration_endpoint": f"{root}register",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
        }

    def _jwks(self):
        self.fetches += 1
        if self.is_down:
            return JSONResponse({}, 503)
        return {
            "keys": [
                jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True) | {"kid": kid}
                for kid, (key, algorithm) in self.keys.items()
            ]
        }

    def _register(self, client: dict):
        return client | {"client_id": secrets.token_hex(4), "token_endpoint_auth_method": "none"}

    def _authorize(self, request: Request):
        code, asked = secrets.token_hex(8), dict(request.query_params)
        self.grants[code] = asked
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")

    async def _redeem(self, request: Request):
        form = dict(parse_qsl((await request.body()).decode()))
        grant = self.grants[form["code"]]
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        assert proof.decode() == grant["code_challenge"]
        return {"access_token": self.token(aud=grant["resource"]), "token_type": "Bearer", "expires_in": 600}


@contextmanager
def issuing(path="", metadata_path="/.well-known/oauth-authorization-server"):
    issuer = LoopbackIssuer(metadata_path)
    with listening(issuer.app) as address:
        issuer.url = address + path
        yield issuer

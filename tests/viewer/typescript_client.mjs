// The TypeScript SDK's client, which knows only the URL. It reports each step as a line of JSON, and waits for a line
// on stdin before it goes on to the next.
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [url, modules] = process.argv.slice(2);
const sdk = (name) => createRequire(`${modules}/`)(`@modelcontextprotocol/sdk/client/${name}.js`);
const { Client } = sdk("index");
const { UnauthorizedError } = sdk("auth");
const { StreamableHTTPClientTransport } = sdk("streamableHttp");

const report = (step) => console.log(JSON.stringify(step));
const lines = createInterface(process.stdin)[Symbol.asyncIterator]();
const callback = createServer((_, reply) => reply.end("Signed in")).listen(0, "127.0.0.1");
await once(callback, "listening");
const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;

const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript client", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  invalidateCredentials: () => void delete kept.tokens,
  redirectToAuthorization: (address) => report({ open: address.href }),
};
const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const client = () => new Client({ name: "test", version: "1" });
const expectSignIn = (error) => {
  if (!(error instanceof UnauthorizedError)) throw error;
};

const first = transport();
const returned = once(callback, "request");
await client().connect(first).catch(expectSignIn);
const [request] = await returned;
await first.finishAuth(new URL(request.url, redirectUrl).searchParams.get("code"));

const session = client();
await session.connect(transport());
async function search() {
  const result = await session.callTool({ name: "knowledge-search", arguments: { query: "how hot is the kiln" } });
  report({ found: result.structuredContent.results[0].filename, refresh_token: kept.tokens.refresh_token });
}
await search();

// A token that is refused, as an expired one is, makes the SDK refresh.
kept.tokens.access_token = "postil_access_expired";
await search();

await lines.next();
await search().catch(expectSignIn);
process.exit(0);

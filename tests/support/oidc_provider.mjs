// npm's oidc-provider on loopback, with a sign-in page and the controls that oidc.py uses. It prints its issuer.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json, text } from "node:stream/consumers";

const fromFrontend = createRequire(new URL("../../frontend/package.json", import.meta.url));
const { default: Provider } = await import(fromFrontend.resolve("oidc-provider"));
const { default: Storage } = await import(fromFrontend.resolve("oidc-provider/lib/adapters/memory_adapter.js"));

const options = JSON.parse(process.argv[2]);
const accounts = new Map();
const grants = [];
const tokenRequests = [];

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://${options.host}:${server.address().port}`;
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

const provider = new Provider(issuer, {
  jwks: { keys: [key] },
  cookies: { keys: [randomUUID()], long: { sameSite: "lax" } },
  scopes: ["openid", "offline_access", ...options.scopes],
  claims: { email: ["email", "email_verified"], profile: ["name", "preferred_username", "groups", "realm_access"] },
  conformIdTokenClaims: !options.claims_in_id_token,
  findAccount: (_, sub) => accounts.has(sub) && { accountId: sub, claims: () => ({ ...accounts.get(sub), sub }) },
  pkce: { required: () => true },
  issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
  expiresWithSession: () => false,
  rotateRefreshToken: () => options.rotates,
  clockTolerance: 0,
  ttl: {
    AccessToken: () => options.access_seconds,
    ...Object.fromEntries(["IdToken", "RefreshToken", "Grant", "Session", "Interaction"].map((name) => [name, 3600])),
  },
  // The library's own pages load a font from the internet.
  renderError: (context, error) => void (context.body = error),
  features: {
    devInteractions: { enabled: false },
    rpInitiatedLogout: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: options.scopes.join(" ") }),
    },
  },
});
provider.on("grant.success", (context) => tokenRequests.push([context.oidc.params.grant_type, null]));
provider.on("grant.error", (context, error) => tokenRequests.push([context.oidc.params?.grant_type, error.error]));
provider.on("server_error", (_, error) => console.error(error));

/** Signs in whoever is named, and consents to all that the client asked for. */
async function interact(request, response) {
  const { params, session } = await provider.interactionDetails(request, response);
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    return response.end(`<title>Provider</title><form method="post"><label>Account <input name="account"></label>
      <button>Allow</button> <button name="deny" value="1">Deny</button></form>`);
  }
  const form = new URLSearchParams(await text(request));
  if (form.has("deny")) return provider.interactionFinished(request, response, { error: "access_denied" });
  const accountId = form.get("account") || session?.accountId;
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  if (params.scope) grant.addOIDCScope(params.scope);
  for (const resource of [params.resource ?? []].flat()) grant.addResourceScope(resource, params.scope ?? "");
  const grantId = await grant.save();
  grants.push(grant);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId } });
}

const controls = {
  set: (changes) => void Object.assign(options, changes),
  client: (metadata) => new Storage("Client").upsert(metadata.client_id, metadata),
  account: ({ sub, ...claims }) => void accounts.set(sub, claims),
  revoke: ({ sub }) => Promise.all(grants.filter((each) => each.accountId === sub).map(revoke)),
  token: async ({ token }) => {
    const found = await provider.AccessToken.find(token);
    return found && { sub: found.accountId, scope: found.scope, aud: found.aud, client_id: found.clientId };
  },
  token_requests: () => tokenRequests,
};

async function revoke(grant) {
  await provider.AccessToken.revokeByGrantId(grant.jti);
  await provider.RefreshToken.revokeByGrantId(grant.jti);
  await grant.destroy();
}

const protocol = provider.callback();
server.on("request", async (request, response) => {
  const [, first, second] = request.url.split("/");
  try {
    if (first === "control") response.end(JSON.stringify((await controls[second](await json(request))) ?? null));
    else await (first === "interaction" ? interact : protocol)(request, response);
  } catch (error) {
    response.writeHead(500).end(String(error.error_description ?? error));
  }
});
process.stdin.on("end", () => process.exit()).resume(); // so that it never outlives the tests
console.log(issuer);

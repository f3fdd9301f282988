/** The page and the API behind one set of guards. The server stores nothing. */
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { messageOf, RigFault, UsageError } from "../../../support/errors.ts";
import type { Defaults } from "../model/settings.ts";
import { type Access, refuseStrangers, requireToken } from "./access.ts";
import { createApi } from "./api.ts";
import { loadAssets } from "./assets.ts";

const MAX_REQUEST_BYTES = 1_000_000;

function statusOf(error: Error): 400 | 500 | 502 {
  if (error instanceof UsageError) return 400;
  return error instanceof RigFault ? 502 : 500;
}

function createApp(defaults: Defaults, access: Access): Hono {
  const app = new Hono();
  const contentSecurityPolicy = {
    defaultSrc: ["'self'"],
    imgSrc: ["data:"],
    baseUri: ["'none'"],
    frameAncestors: ["'none'"],
  };
  app.use(secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false }), refuseStrangers(access));
  app.use(
    "/api/*",
    requireToken(access),
    bodyLimit({
      maxSize: MAX_REQUEST_BYTES,
      onError: (context) =>
        context.json({ error: "The request is over its limit of 1 MB." }, 400, { Connection: "close" }),
    }),
  );
  app.route("/api", createApi(defaults));
  for (const [path, { type, body }] of loadAssets()) {
    app.get(path, (context) => context.body(body, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }
  app.notFound((context) => context.json({ error: `There is no ${context.req.method} ${context.req.path}.` }, 404));
  app.onError((error, context) => context.json({ error: error.message }, statusOf(error)));
  return app;
}

export async function startServer(host: string, port: number, defaults: Defaults, access: Access): Promise<Server> {
  const server = createServer(getRequestListener(createApp(defaults, access).fetch));
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const seen = `Cannot listen on ${host}, port ${port}: ${messageOf(error)}`;
    throw new UsageError({ seen, fix: "Choose another --port or --host." });
  });
  return server;
}

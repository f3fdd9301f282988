/** CONNECT tunnels are opened up, because the proxy has to see the method of every request inside them. */
import type { Server } from "node:http";
import net from "node:net";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import { LIKE_A_BROWSER } from "../../support/process/localhost.ts";

const TLS_HANDSHAKE = 0x16;
let certificate: Promise<tls.SecureContext> | undefined;

/** Only Gauntlet's own browser ever sees it. The real server's certificate is verified on the way out. */
async function makeCertificate(): Promise<tls.SecureContext> {
  const { generate } = await import("selfsigned");
  const pems = await generate([{ name: "commonName", value: "gauntlet" }], { keyType: "ec", algorithm: "sha256" });
  return tls.createSecureContext({ key: pems.private, cert: pems.cert });
}

/** Answers a CONNECT, and hands what comes through it back to `server` as a connection of its own. */
export function openTunnel(server: Server, socket: Duplex): void {
  socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
  socket.once("data", async (first: Buffer) => {
    socket.pause().unshift(first);
    if (first[0] !== TLS_HANDSHAKE) {
      server.emit("connection", socket);
      socket.resume();
      return;
    }
    certificate ??= makeCertificate();
    const secureContext = await certificate;
    server.emit("connection", new tls.TLSSocket(socket, { isServer: true, secureContext }));
  });
}

/** Passes a WebSocket through untouched. */
export function relayUpgrade(url: URL, head: string, client: Duplex, verifyCertificates: boolean): void {
  const secure = url.protocol === "https:";
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = Number(url.port) || (secure ? 443 : 80);
  const servername = net.isIP(host) ? undefined : host;
  const server = secure
    ? tls.connect({ ...LIKE_A_BROWSER, host, port, servername, rejectUnauthorized: verifyCertificates })
    : net.connect({ ...LIKE_A_BROWSER, host, port, noDelay: true });
  server.write(head);
  server.on("error", () => client.destroy()).on("close", () => client.destroy());
  client.on("close", () => server.destroy());
  client.pipe(server).pipe(client);
}

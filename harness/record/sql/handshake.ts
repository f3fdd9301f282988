/**
 * Opens the two legs of a proxied connection. The proxy must read what passes, so each leg has TLS of its own or none:
 * towards the server as the URL asks, and towards the app whenever the app asks.
 */
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import type { DatabaseAddress } from "./database-address.ts";

const SSL_REQUEST = 80_877_103;
const GSSENC_REQUEST = 80_877_104;
const CANCEL_REQUEST = 80_877_102;
const MAX_HANDSHAKE_MESSAGE_BYTES = 65_536;

/** Is given every socket as it is made, so that all of a connection's sockets end together. */
export type Adopt = <Leg extends Socket>(socket: Leg) => Leg;

let ownCertificate: Promise<SecureContext> | undefined;

async function makeCertificate(): Promise<SecureContext> {
  const { generate } = await import("selfsigned");
  const pems = await generate([{ name: "commonName", value: "localhost" }], { keyType: "ec", algorithm: "sha256" });
  return createSecureContext({ key: pems.private, cert: pems.cert });
}

function readBytes(socket: Socket, count: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const attempt = (): void => {
      const bytes: Buffer | null = socket.read(count);
      if (!bytes && socket.readable) return;
      socket.off("readable", attempt).off("end", attempt).off("close", attempt);
      if (bytes?.length === count) resolve(bytes);
      else reject(socket.errored ?? new Error("the connection ended during the handshake"));
    };
    socket.on("readable", attempt).on("end", attempt).on("close", attempt);
    attempt();
  });
}

/** One whole message and not a byte more. Only those that open a connection have no type byte. */
export async function readMessage(socket: Socket, typeBytes: 0 | 1 = 1): Promise<Buffer> {
  const header = await readBytes(socket, typeBytes + 4);
  const bodyBytes = header.readInt32BE(typeBytes) - 4;
  if (bodyBytes < 1 || bodyBytes > MAX_HANDSHAKE_MESSAGE_BYTES) throw new Error("this is not the Postgres protocol");
  return Buffer.concat([header, await readBytes(socket, bodyBytes)]);
}

export interface Greeting {
  client: Socket;
  /** The startup message or cancel request. */
  opening: Buffer;
  cancels: boolean;
}

export async function greetClient(socket: Socket, adopt: Adopt): Promise<Greeting> {
  let client = socket;
  let opening = await readMessage(client, 0);
  if (opening.readInt32BE(4) === GSSENC_REQUEST) {
    client.write("N");
    opening = await readMessage(client, 0);
  }
  if (opening.readInt32BE(4) === SSL_REQUEST) {
    ownCertificate ??= makeCertificate();
    const secureContext = await ownCertificate;
    client.write("S");
    client = adopt(new TLSSocket(client, { isServer: true, secureContext }));
    opening = await readMessage(client, 0);
  }
  return { client, opening, cancels: opening.readInt32BE(4) === CANCEL_REQUEST };
}

export async function connectToServer({ socket: address, tls }: DatabaseAddress, adopt: Adopt): Promise<Socket> {
  const socket = adopt(connect(address));
  await once(socket, "connect");
  if (!tls) return socket;

  const request = Buffer.alloc(8);
  request.writeInt32BE(request.length);
  request.writeInt32BE(SSL_REQUEST, 4);
  socket.write(request);
  if ((await readBytes(socket, 1)).toString() !== "S") {
    if (tls.required) throw new Error("the server offers no TLS, and the URL's sslmode requires it");
    return socket;
  }
  const { host = "" } = tls.options;
  const secured = adopt(connectTls({ ...tls.options, socket, servername: isIP(host) ? undefined : host }));
  await once(secured, "secureConnect");
  return secured;
}

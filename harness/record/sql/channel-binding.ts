/**
 * Over TLS the server offers SCRAM bound to its own certificate, which is made to defeat anything in the middle, and
 * it notices if the offer is struck out. So there the proxy asks the app for its password and signs in on its behalf,
 * with the binding intact. The proxy never lends the URL's password: an app that has the wrong one is still refused.
 */
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { frame } from "./framer.ts";
import { readMessage } from "./handshake.ts";

const BOUND_SCRAM = "SCRAM-SHA-256-PLUS";
const ASK_FOR_PASSWORD = 3;
const BODY_START = 5;
const AUTH_DATA_START = 9;

interface Session {
  response: string;
}

/** The SCRAM client of `pg`, which ships no types. */
interface Scram {
  startSession(mechanisms: string[], stream: Socket): Session;
  continueSession(session: Session, password: string, serverData: string, stream: Socket): Promise<void>;
  finalizeSession(session: Session, serverData: string): void;
}

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

function isAuthentication(message: Buffer): boolean {
  return message.toString("latin1", 0, 1) === "R";
}

/** Gives back the server's messages that the app has yet to see. Other kinds of sign-in pass through untouched. */
export async function signInIfBound(client: Socket, server: Socket): Promise<Buffer> {
  const offer = await readMessage(server);
  // The server first says so when the app asked for a newer protocol than it speaks.
  if (offer.toString("latin1", 0, 1) === "v") {
    client.write(offer);
    return signInIfBound(client, server);
  }
  if (!isAuthentication(offer) || !offer.includes(BOUND_SCRAM)) return offer;

  client.write(frame("R", int32(ASK_FOR_PASSWORD)));
  const password = (await readMessage(client)).subarray(BODY_START, -1).toString();
  const scram: Scram = createRequire(import.meta.url)("pg/lib/crypto/sasl");
  const session = scram.startSession([BOUND_SCRAM], server);
  const first = Buffer.from(session.response);
  server.write(frame("p", Buffer.from(`${BOUND_SCRAM}\0`), int32(first.length), first));

  const challenge = await readMessage(server);
  if (!isAuthentication(challenge)) return challenge;
  await scram.continueSession(session, password, challenge.toString("utf8", AUTH_DATA_START), server);
  server.write(frame("p", Buffer.from(session.response)));

  const proof = await readMessage(server);
  if (!isAuthentication(proof)) return proof;
  scram.finalizeSession(session, proof.toString("utf8", AUTH_DATA_START));
  return Buffer.alloc(0);
}

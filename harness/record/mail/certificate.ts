/**
 * Some mail clients insist on TLS, and others take it when it is offered and then check the certificate. So the app is
 * told to trust the mail server's, beside all that it trusted before. It is new in each run, it is good for this
 * machine's names alone, it can sign no other, and its key never leaves memory.
 */
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { rootCertificates } from "node:tls";
import { appVariables } from "../../project/app-variables.ts";
import { makeTempFolder } from "../../support/process/temp-folder.ts";
import { LOOPBACK } from "../listen.ts";
import type { ObserverContext, Variables } from "../observer.ts";

/** Debian's, Red Hat's, SUSE's, and that of Alpine and macOS. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const DNS_NAME = 2;
const IP_ADDRESS = 7;

export interface TrustedCertificate {
  key: string;
  cert: string;
  /** What makes the app trust it. */
  variables: Variables;
}

export async function makeTrustedCertificate({ target, teardown }: ObserverContext): Promise<TrustedCertificate> {
  const { generate } = await import("selfsigned");
  const { private: key, cert } = await generate([{ name: "commonName", value: "Gauntlet's mail server" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [
      { name: "basicConstraints", cA: false },
      { name: "extKeyUsage", serverAuth: true },
      {
        name: "subjectAltName",
        altNames: [
          { type: DNS_NAME, value: "localhost" },
          { type: IP_ADDRESS, ip: LOOPBACK },
        ],
      },
    ],
  });
  const folder = await makeTempFolder("certificates");
  teardown.add(folder.remove);

  const given = { ...process.env, ...appVariables(target.app) };
  const read = async (path: string | undefined): Promise<string> =>
    path ? readFile(resolve(target.root, path), "utf8").catch(() => "") : "";
  const trusted = {
    NODE_EXTRA_CA_CERTS: await read(given.NODE_EXTRA_CA_CERTS),
    // OpenSSL and Go read this file in place of the system's.
    SSL_CERT_FILE: (await read(given.SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync))) || rootCertificates.join("\n"),
  };
  const variables: Variables = {};
  for (const [name, others] of Object.entries(trusted)) {
    variables[name] = join(folder.path, `${name}.pem`);
    await writeFile(variables[name], `${cert}\n${others}`);
  }
  return { key, cert, variables };
}

/** An SMTP server that takes any mail, with or without a sign-in, and delivers none. */
import { finished } from "node:stream/promises";
import type { SMTPServerDataStream, SMTPServerSession } from "smtp-server";
import { redirectedMail } from "../../app/guard/closed-network.ts";
import { now } from "../../model/clock.ts";
import { isCopy } from "../../project/target.ts";
import { keepStart } from "../http-body.ts";
import { LOOPBACK, listenOnLoopback } from "../listen.ts";
import { absentObserver, type Observer, type ObserverContext, type Variables } from "../observer.ts";
import type { Work } from "../observers.ts";
import { makeTrustedCertificate } from "./certificate.ts";

const MAX_MAIL_BYTES = 32 * 1024 * 1024;
const USUAL_NAMES = { url: "SMTP_URL", host: "SMTP_HOST", port: "SMTP_PORT" };

function variablesFor(names: Partial<typeof USUAL_NAMES>, port: number): Variables {
  return {
    ...(names.url && { [names.url]: `smtp://${LOOPBACK}:${port}` }),
    ...(names.host && { [names.host]: LOOPBACK }),
    ...(names.port && { [names.port]: String(port) }),
  };
}

export async function observeMail(context: ObserverContext): Promise<Observer> {
  const { target, record, secrets, teardown } = context;
  if (!target.mail && !isCopy(target)) return absentObserver("mail", "The target does not set `mail`.");
  const [{ SMTPServer }, { readMail }] = await Promise.all([import("smtp-server"), import("./read-mail.ts")]);
  const workBySession = new Map<string, Work>();
  const { starttls = true, ...given } = typeof target.mail === "object" ? target.mail : {};
  const { key, cert, variables: trust } = await makeTrustedCertificate(context);
  let received = false;

  function begin({ id }: SMTPServerSession): void {
    if (!workBySession.has(id)) workBySession.set(id, { kind: "mail", description: "a mail being sent", since: now() });
  }

  async function receive(stream: SMTPServerDataStream, { id, envelope }: SMTPServerSession): Promise<void> {
    const at = workBySession.get(id)?.since ?? now();
    const from = envelope.mailFrom ? envelope.mailFrom.address : "";
    const to = envelope.rcptTo.map(({ address }) => address);
    const kept = keepStart(stream, MAX_MAIL_BYTES);
    try {
      await finished(stream);
      if (stream.sizeExceeded) throw Object.assign(new Error("The mail is larger than 32 MB"), { responseCode: 552 });
      record(await readMail(kept().bytes, { at, from, to }));
      received = true;
    } finally {
      workBySession.delete(id);
    }
  }

  const smtp = new SMTPServer({
    size: MAX_MAIL_BYTES,
    authOptional: true,
    allowInsecureAuth: true,
    key,
    cert,
    hideSTARTTLS: !starttls,
    disableReverseLookup: true,
    onAuth({ username, password }, _session, done) {
      secrets.add(password);
      done(null, { user: username || "anyone" });
    },
    onMailFrom(_address, session, done) {
      begin(session);
      done();
    },
    onData: (stream, session, done) => void receive(stream, session).then(() => done(), done),
    onClose: ({ id }) => void workBySession.delete(id),
  });
  // A client that hangs up is its own affair.
  smtp.on("error", () => {});
  const port = await listenOnLoopback(smtp.server, teardown);
  const variables = {
    ...(isCopy(target) && redirectedMail(target, port)),
    ...variablesFor(Object.keys(given).length === 0 ? USUAL_NAMES : given, port),
  };

  return {
    name: "mail",
    variables: () => ({ ...variables, ...trust }),
    inFlight: () => [...workBySession.values()],
    blindSpot: () => (received ? undefined : `No mail came through ${Object.keys(variables).join(" or ")}.`),
  };
}

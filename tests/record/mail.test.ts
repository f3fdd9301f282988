import { once } from "node:events";
import { connect } from "node:net";
import { execa } from "execa";
import nodemailer from "nodemailer";
import { expect, test } from "vitest";
import { observed, UNUSED_DATABASE, until } from "./observed.ts";

test("mail is caught with its hidden recipients and its links", async () => {
  const watch = await observed({ mail: true });
  const { SMTP_URL } = await watch.instrument("app", UNUSED_DATABASE);
  expect(watch.source("mail")?.observed).toBe(false);
  const long = `http://app.test/confirm?id=1&token=${"a".repeat(120)}`;
  await nodemailer.createTransport(`${SMTP_URL}?ignoreTLS=true`).sendMail({
    from: "Shop <shop@example.com>",
    to: "ann@example.com",
    bcc: "audit@example.com",
    subject: "Bienvenue à bord",
    text: `Open ${long}. Or see (http://app.test/help).`,
    html: `<link href="http://app.test/a.css"><a class="b" href="${long.replace("&", "&amp;")}">Go</a><a href="mailto:a@b">x</a>`,
  });
  expect(watch.of("mail")).toMatchObject([
    {
      from: "shop@example.com",
      to: ["ann@example.com", "audit@example.com"],
      subject: "Bienvenue à bord",
      links: [long, "http://app.test/help"],
    },
  ]);
  expect(watch.inFlight()).toEqual([]);
  expect(watch.source("mail")?.observed).toBe(true);
});

test("the app's own variable names, a sign-in and TLS on demand", async () => {
  const watch = await observed({ mail: { host: "MAIL_HOST", port: "MAIL_PORT" } });
  const variables = await watch.instrument("app", UNUSED_DATABASE);
  expect(variables).not.toHaveProperty("SMTP_URL");
  const transport = nodemailer.createTransport({
    host: variables.MAIL_HOST,
    port: Number(variables.MAIL_PORT),
    auth: { user: "shop", pass: "mail-pw-123" },
    requireTLS: true,
    tls: { rejectUnauthorized: false },
  });
  await transport.sendMail({ from: "a@example.com", to: "b@example.com", text: "hello" });
  expect(watch.of("mail")[0]?.text.trim()).toBe("hello");
  expect(watch.secrets.hiddenIn("mail-pw-123")).toHaveLength(1);
});

const NODE_CLIENT = `require("nodemailer").createTransport(process.env.SMTP_URL).sendMail({ from: "a@example.com", to: "node@example.com", text: "hello" })`;
const PYTHON_CLIENT = `
import os, smtplib, ssl
with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"])) as smtp:
    smtp.starttls(context=ssl.create_default_context())
    smtp.login("shop", "mail-pw-123")
    smtp.sendmail("a@example.com", "python@example.com", "Subject: hello")`;

test("clients that check the certificate accept it, whether they insist on TLS or only take it", async () => {
  const watch = await observed({ mail: true });
  const env = await watch.instrument("app", UNUSED_DATABASE);
  await execa("node", ["-e", NODE_CLIENT], { env });
  await execa("python3", ["-c", PYTHON_CLIENT], { env });
  expect(watch.of("mail").flatMap(({ to }) => to)).toEqual(["node@example.com", "python@example.com"]);
  expect(watch.source("mail")?.observed).toBe(true);
});

test("a client that cannot be made to trust it gets through with `starttls: false`", async () => {
  const send = async (watch) => {
    const { SMTP_URL } = await watch.instrument("app", UNUSED_DATABASE);
    return nodemailer.createTransport(SMTP_URL).sendMail({ from: "a@example.com", to: "b@example.com", text: "hello" });
  };
  const offering = await observed({ mail: true });
  await expect(send(offering)).rejects.toThrow();
  const plain = await observed({ mail: { starttls: false } });
  await send(plain);
  expect(plain.of("mail")).toHaveLength(1);
});

test("a half-sent mail is work until its sender goes away", async () => {
  const watch = await observed({ mail: true });
  const socket = connect(Number((await watch.instrument("app", UNUSED_DATABASE)).SMTP_PORT), "127.0.0.1");
  for (const line of ["HELO app", "MAIL FROM:<a@example.com>", "RCPT TO:<b@example.com>", "DATA", "Subject: half"]) {
    await once(socket, "data");
    socket.write(`${line}\r\n`);
  }
  expect(watch.inFlight()).toMatchObject([{ kind: "mail" }]);
  socket.destroy();
  await until(() => expect(watch.inFlight()).toEqual([]));
  expect(watch.of("mail")).toEqual([]);
});

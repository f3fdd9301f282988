// Loaded through NODE_OPTIONS into every Node process that a target's command starts. It does three things:
// - A redirected variable keeps its value, whatever a loader of .env files assigns to it.
// - A connection to a store outside the sandbox fails: before it is made where the address is known, and otherwise
//   before its first byte is sent.
// - On a copy, a connection to another machine fails, unless its host is open.
// GAUNTLET_FENCE holds its settings, as fence.ts writes them, and GAUNTLET_NETWORK those of closed-network.ts.
const { writeSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { Socket } = require("node:net");

const { pinned = [], stores = [], notice = "" } = JSON.parse(process.env.GAUNTLET_FENCE ?? "{}");
const network = JSON.parse(process.env.GAUNTLET_NETWORK ?? "null");
const LOOPBACK = /^((.+\.)?localhost|(::ffff:)?127(\.\d+){3}|::1?|0\.0\.0\.0)$/i;
const GREETING_BYTES = 256;

function isAmong(addresses, { host, port }) {
  const isSameHost = (other) => other === host || (LOOPBACK.test(other) && LOOPBACK.test(host));
  return addresses.some((other) => other.port === port && isSameHost(other.host));
}

function pinVariables() {
  const isSandbox = (value) => stores.some(({ inside }) => inside.some(({ port }) => value.includes(`:${port}`)));
  process.env = new Proxy(process.env, {
    set(env, name, value) {
      if (!pinned.includes(name) || env[name] === undefined || isSandbox(String(value))) env[name] = value;
      return true;
    },
  });
  syncBuiltinESMExports();
}

function addressOf(args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const isPath = typeof first === "string" && Number.isNaN(Number(first));
  const options = typeof first === "object" ? first : isPath ? { path: first } : { port: first, host: second };
  if (options?.path)
    return { host: String(options.path), port: Number(/\d+$/.exec(options.path)?.[0] ?? 0), isFile: true };
  return { host: typeof options?.host === "string" ? options.host : "localhost", port: Number(options?.port) };
}

function isClosed({ host, isFile }) {
  const isHere = isFile || host === "" || LOOPBACK.test(host);
  return network !== null && !isHere && !network.open.includes(host.toLowerCase());
}

function block(socket, store, { host, port }) {
  const message = store ? `${notice} ${store.name} at ${host}:${port}` : `${network.notice} ${host}:${port}`;
  try {
    writeSync(2, `${message}\n`);
  } catch {
    // With nowhere to say it, the socket's error still does.
  }
  process.nextTick(() => socket.destroy(Object.assign(new Error(message), { code: "EACCES" })));
}

function fenceSockets() {
  const { connect, write } = Socket.prototype;
  const silent = new WeakMap();
  const blocked = new WeakSet();

  Socket.prototype.connect = function (...args) {
    const address = addressOf(args);
    const strangers = stores.filter(({ inside }) => !isAmong(inside, address));
    const store = strangers.find(({ outside, usualPort }) => address.port === usualPort || isAmong(outside, address));
    blocked.delete(this);
    if (!store && !isClosed(address)) {
      silent.set(this, { address, strangers });
      return connect.apply(this, args);
    }
    blocked.add(this);
    block(this, store, address);
    return this;
  };

  Socket.prototype.write = function (chunk, ...rest) {
    const first = silent.get(this);
    if (first && (typeof chunk === "string" || chunk instanceof Uint8Array)) {
      silent.delete(this);
      const start = Buffer.from(chunk.slice(0, GREETING_BYTES)).toString("hex");
      const store = first.strangers.find(({ greeting }) => new RegExp(greeting).test(start));
      if (store) {
        blocked.add(this);
        block(this, store, first.address);
      }
    }
    return blocked.has(this) ? false : write.call(this, chunk, ...rest);
  };
}

if (pinned.length > 0) pinVariables();
if (stores.length > 0) fenceSockets();

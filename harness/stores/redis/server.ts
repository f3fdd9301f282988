/**
 * A throwaway Redis, from an installed program or in a container. It listens on loopback only and saves nothing. It has
 * no password, since many apps take only a host and a port.
 */
import type { TargetConfig } from "../../project/config.ts";
import { messageOf, RigFault } from "../../support/errors.ts";
import { freePort, isLoopback } from "../../support/process/ports.ts";
import { startProcess } from "../../support/process/start-process.ts";
import type { Teardown } from "../../support/process/teardown.ts";
import { makeTempFolder } from "../../support/process/temp-folder.ts";
import { waitUntilReady } from "../../support/process/wait-until-ready.ts";
import { findRedis, INSTALL_REDIS } from "./find-server.ts";

const IMAGE = "redis:7";
const CONTAINER_PORT = 6379;
const START_TIMEOUT_MS = 30_000;
const SETTINGS = ["--save", "", "--appendonly", "no", "--maxmemory-policy", "noeviction"];

export interface RedisAddress {
  host: string;
  port: number;
}

export function startRedisServer(teardown: Teardown, signal?: AbortSignal): Promise<RedisAddress> {
  const program = findRedis();
  return program ? startLocal(program, teardown, signal) : startContainer(teardown);
}

/** What tells a command where the sandbox's Redis is. Only GAUNTLET_REDIS is sure to lead to no other. */
export function redisVariables({ host, port }: RedisAddress, config: TargetConfig["redis"]): Record<string, string> {
  const url = `redis://${host}:${port}`;
  const own = typeof config === "object" ? { [config.env]: url } : {};
  return { GAUNTLET_REDIS: url, REDIS_URL: url, REDIS_HOST: host, REDIS_PORT: String(port), ...own };
}

async function startLocal(program: string, teardown: Teardown, signal?: AbortSignal): Promise<RedisAddress> {
  const folder = await makeTempFolder("redis");
  teardown.add(folder.remove);
  const address = { host: "127.0.0.1", port: await freePort() };
  let ready = false;
  const running = startProcess({
    command: [program, "--bind", address.host, "--port", String(address.port), ...SETTINGS],
    cwd: folder.path,
    env: { LC_ALL: "C" },
    stopSignal: "SIGKILL",
    onLine(line) {
      ready ||= /ready to accept connections/i.test(line);
    },
  });
  teardown.add(running.stop);
  await waitUntilReady({
    name: `Redis (${program})`,
    process: running,
    probe: async () => ready,
    timeoutMs: START_TIMEOUT_MS,
    fix: "Put a redis-server or valkey-server that starts first on the PATH.",
    signal,
  });
  return address;
}

/** Testcontainers is an optional peer, so it is imported only here, and late. */
async function startContainer(teardown: Teardown): Promise<RedisAddress> {
  const fault = (problem: string, remedy: string) => (cause: unknown) => {
    const seen = `No Redis or Valkey is installed, and ${problem}.`;
    throw new RigFault({ seen, why: messageOf(cause), fix: `Either ${INSTALL_REDIS}, or ${remedy}.` }, { cause });
  };
  const library = await import("testcontainers").catch(
    fault("testcontainers could not be loaded", "run `npm install --save-dev testcontainers@11`"),
  );
  const container = await runImage(library).catch(fault(`the image ${IMAGE} did not start`, "start Docker or Podman"));
  teardown.add(() => container.stop());
  return { host: container.getHost().replace(/^localhost$/, "127.0.0.1"), port: container.getFirstMappedPort() };
}

async function runImage(
  library: typeof import("testcontainers"),
): Promise<import("testcontainers").StartedTestContainer> {
  const { host } = (await library.getContainerRuntimeClient()).info.containerRuntime;

  /** A port is published on every interface by default. Only an engine on another machine needs that. */
  class PrivateContainer extends library.GenericContainer {
    protected override async beforeContainerCreated(): Promise<void> {
      const binding = { [`${CONTAINER_PORT}/tcp`]: [{ HostIp: "127.0.0.1", HostPort: "0" }] };
      if (isLoopback(host)) this.hostConfig.PortBindings = binding;
    }
  }
  return new PrivateContainer(IMAGE)
    .withExposedPorts(CONTAINER_PORT)
    .withCommand(["redis-server", ...SETTINGS])
    .withWaitStrategy(library.Wait.forLogMessage(/ready to accept connections/i))
    .start();
}

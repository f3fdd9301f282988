/** A throwaway cluster in a container. Testcontainers is an optional peer, so it is imported only here, and late. */
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import type { StartedPostgreSqlContainer } from "@testcontainers/postgresql";
import { messageOf, RigFault } from "../../../support/errors.ts";
import { isLoopback } from "../../../support/process/ports.ts";
import { type ClientJob, type Cluster, THROWAWAY_SETTINGS } from "./cluster.ts";
import { SUPERUSER } from "./data-folder.ts";

const DEFAULT_IMAGE = "postgres:17";
const INSTALL_LIBRARIES = "npm install --save-dev testcontainers@11 @testcontainers/postgresql@11";
const INSTALL_POSTGRES = "install Postgres 14 or later (`apt-get install postgresql` or `brew install postgresql@17`)";

/** Without `chosenImage`, this is the fallback for a machine that has no Postgres installed. */
export async function startContainerCluster(chosenImage: string | undefined): Promise<Cluster> {
  const image = chosenImage ?? DEFAULT_IMAGE;
  const fault = (problem: string, remedy: string, cause: unknown): RigFault =>
    new RigFault(
      {
        seen: `${chosenImage ? "database.image needs a container" : "No Postgres is installed"}, and ${problem}.`,
        why: messageOf(cause),
        fix: `Either ${remedy}, or ${chosenImage ? "remove database.image and " : ""}${INSTALL_POSTGRES}.`,
      },
      { cause },
    );

  const libraries = await importLibraries().catch((error: unknown) => {
    throw fault("testcontainers could not be loaded", `run \`${INSTALL_LIBRARIES}\``, error);
  });
  const container = await startContainer(libraries, image).catch((error: unknown) => {
    throw fault(`the image ${image} did not start`, "start Docker or Podman and check the image's name", error);
  });
  return {
    url: container.getConnectionUri().replace("@localhost:", "@127.0.0.1:"),
    runClients: (job) => runClients(container, job),
    async stop(): Promise<void> {
      await container.stop();
    },
  };
}

type Libraries = [typeof import("testcontainers"), typeof import("@testcontainers/postgresql")];

function importLibraries(): Promise<Libraries> {
  return Promise.all([import("testcontainers"), import("@testcontainers/postgresql")]);
}

async function startContainer([core, postgres]: Libraries, image: string): Promise<StartedPostgreSqlContainer> {
  const { host } = (await core.getContainerRuntimeClient()).info.containerRuntime;

  /** A port is published on every interface by default. Only an engine on another machine needs that. */
  class PrivateContainer extends postgres.PostgreSqlContainer {
    protected override async beforeContainerCreated(): Promise<void> {
      if (isLoopback(host)) this.hostConfig.PortBindings = { "5432/tcp": [{ HostIp: "127.0.0.1", HostPort: "0" }] };
    }
  }

  // Podman runs no health checks without systemd. The image's start-up server has no TCP port, and so cannot pass this.
  const isReady = core.Wait.forSuccessfulCommand("pg_isready --host=127.0.0.1");
  return new PrivateContainer(image)
    .withUsername(SUPERUSER)
    .withPassword(randomBytes(18).toString("hex"))
    .withDatabase("postgres")
    .withCommand(["postgres", ...THROWAWAY_SETTINGS])
    .withWaitStrategy(isReady)
    .start();
}

async function runClients(container: StartedPostgreSqlContainer, job: ClientJob): Promise<void> {
  const copy = { source: job.path, target: "/tmp/gauntlet-input" };
  if (statSync(job.path).isDirectory()) await container.copyDirectoriesToContainer([copy]);
  else await container.copyFilesToContainer([copy]);

  const { exitCode, stderr } = await container.exec(["/bin/sh", "-c", job.script, "gauntlet", copy.target], {
    env: { PGUSER: SUPERUSER, PGPASSWORD: container.getPassword(), PGDATABASE: job.database, LC_ALL: "C" },
  });
  for (const line of stderr.split("\n")) job.onErrorLine(line);
  if (exitCode === 0) return;
  throw new RigFault({
    seen: `Loading ${job.path} in the container failed with exit code ${exitCode}.`,
    why: stderr.slice(-2000),
    fix: "Use an image that has psql and pg_restore, as the official ones do.",
  });
}

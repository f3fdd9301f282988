// Tests the container path against a real engine, with no Docker and no registry: a private Podman service, in a network
// namespace of its own, runs an image made of this machine's Postgres. It needs Debian and root.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findBinaries } from "../dist/stores/postgres/server/find-binaries.js";
import { fail, hasCommand, installWithApt, OPT_IN_TESTS, run, say, workFolder } from "./install.mjs";

const IMAGE = "localhost/gauntlet-postgres:test";
const ISOLATED = "--in-own-network";
const TOOLS = ["/bin/sh", "/bin/cat", "/bin/gzip", "/bin/chown", "/usr/bin/setpriv"];
const POSTGRES_PROGRAMS = ["postgres", "initdb", "psql", "pg_restore", "pg_isready"];

/** What the official image's entry point does: make a cluster with the given password, then run the command. */
const ENTRY_POINT = `#!/bin/sh -e
as_postgres="setpriv --reuid=999 --regid=999 --clear-groups"
echo "$POSTGRES_PASSWORD" > /tmp/password
chown 999:999 "$PGDATA"
$as_postgres initdb --username="$POSTGRES_USER" --pwfile=/tmp/password --encoding=UTF8 --locale=C --auth=trust --no-sync
echo "host all all all scram-sha-256" >> "$PGDATA/pg_hba.conf"
exec $as_postgres "$@" -h 0.0.0.0
`;

if (process.argv.includes(ISOLATED)) {
  await testWithPrivateEngine(workFolder());
} else {
  if (process.getuid() !== 0 || !hasCommand("apt-get")) fail("This test needs Debian, and root.");
  if (!["podman", "runc", "iptables", "ip"].every(hasCommand)) {
    installWithApt(["podman", "runc", "netavark", "iptables", "iproute2"]);
  }
  run("unshare", ["--net", "--mount", process.execPath, process.argv[1], ISOLATED]);
}

async function testWithPrivateEngine(folder) {
  run("ip", ["link", "set", "lo", "up"]);
  configurePodman(folder);
  say(`Making the image ${IMAGE}.`);
  importImage(join(folder, "image"));

  const socket = join(folder, "podman.sock");
  // Without systemd, Podman logs an error about health checks for each container. The tests do not need them.
  const service = spawn("podman", ["system", "service", "--time=0", `unix://${socket}`], {
    stdio: "inherit",
  });
  service.unref();
  process.prependListener("exit", () => {
    execFileSync("podman", ["rm", "--all", "--force", "--time=0"]);
    service.kill();
  });
  while (!existsSync(socket)) {
    if (service.exitCode !== null) fail("Podman's service did not start.");
    await sleep(100);
  }
  run(process.execPath, [...OPT_IN_TESTS, "containers"], {
    DOCKER_HOST: `unix://${socket}`,
    TESTCONTAINERS_RYUK_DISABLED: "true",
    TESTCONTAINERS_HOST_OVERRIDE: "127.0.0.1",
    TEST_POSTGRES_IMAGE: IMAGE,
  });
}

/** With storage of its own, this engine cannot see or touch the machine's other containers. */
function configurePodman(folder) {
  const files = {
    CONTAINERS_CONF: `[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "file"\ntmp_dir = "${folder}/engine"
[network]\nnetwork_backend = "netavark"\nnetwork_config_dir = "${folder}/networks"\n`,
    CONTAINERS_STORAGE_CONF: `[storage]\ndriver = "vfs"\ngraphroot = "${folder}/storage"\nrunroot = "${folder}/run"\n`,
  };
  for (const [variable, text] of Object.entries(files)) {
    process.env[variable] = join(folder, variable);
    writeFileSync(process.env[variable], text);
  }
}

function importImage(root) {
  const { folder: bin } = findBinaries();
  const output = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
  const programs = [...TOOLS, ...POSTGRES_PROGRAMS.map((name) => join(bin, name))];
  const libraries = new Set(programs.flatMap((program) => output("ldd", program).match(/\/\S+/g)));
  const folders = ["--sharedir", "--pkglibdir"].map((option) => output(join(bin, "pg_config"), option));

  for (const name of ["etc", "data", "tmp", "var/run/postgresql"]) mkdirSync(join(root, name), { recursive: true });
  run("chmod", ["1777", join(root, "tmp"), join(root, "var/run/postgresql")]);
  run("cp", ["--parents", "--dereference", "--recursive", ...programs, ...libraries, ...folders, root]);
  run("cp", ["--parents", "--recursive", "/usr/share/zoneinfo", root]);
  writeFileSync(join(root, "etc/passwd"), "root:x:0:0::/:/bin/sh\npostgres:x:999:999::/data:/bin/sh\n");
  writeFileSync(join(root, "entry-point"), ENTRY_POINT, { mode: 0o755 });

  run("tar", ["--create", `--file=${root}.tar`, `--directory=${root}`, "."]);
  const settings = ['ENTRYPOINT ["/entry-point"]', `ENV PATH=${bin}:/usr/bin:/bin`, "ENV PGDATA=/data"];
  run("podman", ["import", "--quiet", ...settings.map((setting) => `--change=${setting}`), `${root}.tar`, IMAGE]);
}

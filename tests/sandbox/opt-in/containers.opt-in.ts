import { join } from "node:path";
import { execa } from "execa";
import { getContainerRuntimeClient } from "testcontainers";
import { expect, test } from "vitest";
import { RigFault } from "../../../harness/support/errors.ts";
import { markedDatabase, postgres } from "../existing.ts";
import { notesProject, open, targetOf } from "../notes-app.ts";

const image = process.env.TEST_POSTGRES_IMAGE;
const containers = async () => (await getContainerRuntimeClient()).container.list();

test("a sandbox runs on a container, which is published on loopback only and gone afterwards", async () => {
  const database = { image, setup: "node setup.mjs" };
  const { sandbox, get, post } = await open(targetOf(notesProject().root, { database }));
  expect((await containers()).flatMap(({ Ports }) => Ports.map(({ IP }) => IP))).toEqual(["127.0.0.1"]);

  const start = await sandbox.checkpoint();
  await post("/notes");
  await sandbox.confirmDatabase();
  expect(await get("/count")).toBe("2");
  await sandbox.rewind(start);
  expect(await get("/count")).toBe("1");
  expect([await sandbox.close(), await containers()]).toEqual([{ status: "exact", left: [] }, []]);
});

test.each(["plain", "custom", "directory"])("a %s dump loads with the container's own psql", async (format) => {
  const { root } = notesProject();
  const { url } = await markedDatabase();
  await execa(join(postgres.bin, "pg_dump"), [`--format=${format}`, "--file=notes.dump", url], { cwd: root });
  const { get } = await open(targetOf(root, { database: { image, dump: "notes.dump" } }));
  expect(await get("/count")).toBe("1");
});

test("an image that cannot start is a rig fault", async () => {
  const database = { image: "Not An Image" };
  await expect(open(targetOf("/", { database }))).rejects.toThrow(RigFault);
});

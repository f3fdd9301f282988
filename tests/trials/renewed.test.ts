import { expect, test } from "vitest";
import { Replayer } from "../../harness/trials/replayer.ts";
import { get } from "../requests/support.ts";

test("a renamed session is forgotten when a variant rewinds the row that held the new name", async () => {
  const rig = { target: {}, sandbox: {}, state: { shapes: () => new Map(), rewind: async () => {} } };
  const replayer = new Replayer({ journeyRun: { rig }, request: { tables: [], exchange: { request: get("/") } } });
  replayer.renewed.set("token", "renamed");
  await replayer.variant({}).rewind();
  expect(replayer.renewed.size).toBe(0);
});

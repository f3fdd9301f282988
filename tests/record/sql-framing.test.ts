import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import type { SqlEvent } from "../../harness/model/events.ts";
import { Conversation } from "../../harness/record/sql/conversation.ts";
import { Framer, frame } from "../../harness/record/sql/framer.ts";
import { showParam } from "../../harness/record/sql/params.ts";
import { splitStatements } from "../../harness/record/sql/split-statements.ts";
import { loadSqlParser } from "../../harness/record/sql/statement-facts.ts";

beforeAll(loadSqlParser);

const SEEDED = { seed: 4, numRuns: 300 };
const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));
const message = (type: string, body = "") => frame(type, Buffer.from(body, "latin1"));

function converse() {
  const events: SqlEvent[] = [];
  let transactions = 0;
  const conversation = new Conversation({
    process: "app",
    connection: 1,
    nextTransaction: () => ++transactions,
    record: (event) => events.push(event),
  });
  conversation.fromServer.push(message("Z", "I"));
  return { conversation, events };
}

test("messages come out the same however the bytes are cut", () => {
  const messages = fc.array(fc.tuple(fc.constantFrom("Q", "S", "d"), bytes));
  const property = fc.property(messages, fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 }), (sent, sizes) => {
    const wanted: Record<string, number> = { Q: 7, S: 0 };
    const seen: unknown[] = [];
    const framer = new Framer(wanted, (type, body) => seen.push([type, body]));
    const stream = Buffer.concat(sent.map(([type, body]) => frame(type, body)));
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      const size = sizes[turn % sizes.length] ?? 1;
      framer.push(stream.subarray(at, at + size));
      at += size;
    }
    const expected = sent
      .filter(([type]) => type in wanted)
      .map(([type, body]) => [type, body.subarray(0, wanted[type])]);
    expect(seen).toEqual(expected);
  });
  fc.assert(property, SEEDED);
});

test("any bodies in any order are read without a throw, and leave no work once the connection ends", () => {
  const turn = fc.oneof(
    fc.tuple(fc.constant("fromClient" as const), fc.constantFrom(..."QPBDECSFHdc"), bytes),
    fc.tuple(fc.constant("fromServer" as const), fc.constantFrom(..."123TnIsGZCtED"), bytes),
  );
  const property = fc.property(fc.array(turn, { maxLength: 60, size: "max" }), (turns) => {
    const { conversation } = converse();
    for (const [side, type, body] of turns) {
      conversation[side].push(frame(type, body));
      conversation.work();
    }
    conversation.end();
    expect(conversation.work()).toBeUndefined();
  });
  fc.assert(property, SEEDED);
});

test("an impossible length is refused", () => {
  expect(() => new Framer({}, () => {}).push(Buffer.from("51ffffffff", "hex"))).toThrow(/impossible length/);
});

test("COPY through the extended protocol leaves no Sync waiting", () => {
  const { conversation, events } = converse();
  const { fromClient, fromServer } = conversation;
  const bind = message("B", "\0".repeat(8));
  fromClient.push(Buffer.concat([message("P", "\0copy t from stdin\0\0\0"), bind, message("E", "\0"), message("S")]));
  fromServer.push(Buffer.concat([message("1"), message("2"), message("G")]));
  fromClient.push(Buffer.concat([message("d", "1\n"), message("c"), message("S")]));
  fromServer.push(Buffer.concat([message("C", "COPY 1\0"), message("Z", "I")]));
  expect(events).toMatchObject([{ text: "copy t from stdin", command: "COPY", rows: 1 }]);
  expect(conversation.work()).toBeUndefined();
});

test.each([
  [20, "0020000000000001", "9007199254740993"],
  [23, "ffffffff", "-1"],
  [16, "01", "t"],
  [1082, "00000001", "2000-01-02"],
  [1184, "ffffffffffffffff", "1999-12-31 23:59:59.999999+00"],
  [1184, "7fffffffffffffff", "\\x7fffffffffffffff"],
  [2950, "00112233445566778899aabbccddeeff", "00112233-4455-6677-8899-aabbccddeeff"],
  [3802, "017b7d", "{}"],
  [0, "6f6b", "ok"],
  [0, "00ff", "\\x00ff"],
])("a binary parameter of type %i, %s", (oid, hex, shown) => {
  expect(showParam({ bytes: Buffer.from(hex, "hex"), binary: true }, oid)).toBe(shown);
});

test("statements are split only at semicolons that end them", () => {
  const statement = fc.constantFrom(
    "select ';'",
    "select E'\\';'",
    'select 1 as ";"',
    "do $f$ begin null; end $f$",
    "select 1 /* ; */ + a$b$",
    "-- ;\nselect $1",
    "create rule r as on insert to t do (select 1; select 2)",
  );
  const property = fc.property(fc.array(statement, { minLength: 2 }), (statements) => {
    expect(splitStatements(`${statements.join(";\n")};; -- end`)).toEqual(statements);
  });
  fc.assert(property, SEEDED);
});

/**
 * Hands a query's rows over one by one, straight from the socket. The driver builds a message, an array and a string
 * for every value, which is most of the time that a big check takes. So while the query runs, row messages are
 * decoded here and all other messages go on to the driver. Each row is dealt with before more bytes are read, so
 * nothing piles up.
 */
import type { Duplex } from "node:stream";
import type pg from "pg";
import type { Row } from "../../project/journey.ts";
import { rowTypes } from "../../stores/postgres/server/db.ts";

const DATA_ROW = "D".charCodeAt(0);
const READY_FOR_QUERY = "Z".charCodeAt(0);
const HEADER_BYTES = 5;
const MINUS = "-".charCodeAt(0);
const ZERO = "0".charCodeAt(0);
/** smallint and integer. */
const SMALL_INTEGER_TYPES = [21, 23];

type ReadRow = (bytes: Buffer, at: number) => Row;
type ReadValue = (bytes: Buffer, start: number, end: number) => unknown;

/** The extended protocol takes one statement only, with or without a closing semicolon or comment. */
export function singleStatement(text: string, values?: unknown[]): pg.QueryConfig {
  return { text, values, types: rowTypes, queryMode: "extended" } as pg.QueryConfig;
}

/** `start` is called once the columns are known, and gives what to call for each row. */
export async function streamRows(
  client: pg.PoolClient,
  text: string,
  start: (fields: pg.FieldDef[]) => (row: Row) => void,
): Promise<void> {
  const { connection } = client as unknown as pg.Client;
  let failure: { error: unknown } | undefined;
  let onRow: ((bytes: Buffer, at: number) => void) | undefined;
  // An exception must not escape into the socket's event, and the remaining rows must still be read off the wire.
  const fail = (error: unknown): void => {
    failure = { error };
    onRow = undefined;
  };
  const onFields = ({ fields }: { fields: pg.FieldDef[] }): void => {
    try {
      const [readRow, visit] = [rowReader(fields), start(fields)];
      onRow = (bytes, at) => visit(readRow(bytes, at));
    } catch (error) {
      fail(error);
    }
  };

  connection.once("rowDescription", onFields);
  divertRows(connection.stream, (bytes, at) => {
    try {
      onRow?.(bytes, at);
    } catch (error) {
      fail(error);
    }
  });
  try {
    await client.query(singleStatement(text));
  } catch (error) {
    // The driver reports an error before the server is ready again. Wait, so that the socket has been handed back.
    await client.query("").catch(() => undefined);
    throw error;
  } finally {
    connection.off("rowDescription", onFields);
  }
  if (failure) throw failure.error;
}

/** Stands in for the driver's listener on the socket, until the server is ready for the next query. */
function divertRows(socket: Duplex, onRow: (bytes: Buffer, at: number) => void): void {
  const [driver] = socket.listeners("data") as [(bytes: Buffer) => void];
  let pending: Buffer[] = [];
  let missingBytes = 0;
  let isReady = false;

  // A message that was cut in two is finished first, so that only it is copied, and not the whole chunk.
  const onData = (chunk: Buffer): void => {
    let rest = chunk;
    while (!isReady && pending.length > 0 && rest.length > missingBytes) {
      const cut = missingBytes;
      take(rest.subarray(0, cut));
      rest = rest.subarray(cut);
    }
    if (isReady) driver(rest);
    else take(rest);
  };
  const take = (chunk: Buffer): void => {
    pending.push(chunk);
    missingBytes -= chunk.length;
    if (missingBytes > 0) return;

    const bytes = pending.length === 1 ? chunk : Buffer.concat(pending);
    let at = 0;
    for (;;) {
      const end = at + (at + HEADER_BYTES <= bytes.length ? 1 + int32At(bytes, at + 1) : HEADER_BYTES);
      missingBytes = end - bytes.length;
      if (missingBytes > 0) break;
      if (bytes[at] === READY_FOR_QUERY) {
        isReady = true;
        socket.on("data", driver).off("data", onData);
        driver(bytes.subarray(at));
        return;
      }
      if (bytes[at] === DATA_ROW) onRow(bytes, at + HEADER_BYTES);
      else driver(bytes.subarray(at, end));
      at = end;
    }
    pending = at < bytes.length ? [bytes.subarray(at)] : [];
  };
  socket.on("data", onData).off("data", driver);
}

/** A row message holds a 16-bit count, then each value as a 32-bit length (-1 for NULL) and its text. */
export function rowReader(fields: pg.FieldDef[]): ReadRow {
  const columns = fields.map(({ name, dataTypeID }) => ({ name, readValue: valueReader(dataTypeID) }));
  const blank: Row = Object.fromEntries(fields.map(({ name }) => [name, null]));
  return (bytes, start) => {
    const row = { ...blank };
    let at = start + 2;
    for (const { name, readValue } of columns) {
      const length = int32At(bytes, at);
      at += 4;
      row[name] = length < 0 ? null : readValue(bytes, at, at + length);
      if (length > 0) at += length;
    }
    return row;
  };
}

function valueReader(typeId: number): ReadValue {
  if (SMALL_INTEGER_TYPES.includes(typeId)) return readInteger;
  const parse = rowTypes.getTypeParser(typeId, "text") as (text: string) => unknown;
  return (bytes, start, end) => parse(bytes.toString(undefined, start, end));
}

function readInteger(bytes: Buffer, start: number, end: number): number {
  const isNegative = bytes[start] === MINUS;
  let value = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) value = value * 10 + (bytes[at] as number) - ZERO;
  return isNegative ? -value : value;
}

/** `Buffer.readInt32BE` checks its arguments, which shows at several calls a row. */
function int32At(bytes: Buffer, at: number): number {
  const high = ((bytes[at] as number) << 24) | ((bytes[at + 1] as number) << 16);
  return high | ((bytes[at + 2] as number) << 8) | (bytes[at + 3] as number);
}

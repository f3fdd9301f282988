/** Reads the rows that the server sends, for whoever must know what the app has seen. */
import type { ResultColumn, RowReader } from "../../model/sql-witness.ts";
import type { Wanted } from "./framer.ts";
import { BodyReader } from "./messages.ts";
import { remember, type Statement } from "./prepared.ts";

export const WANTED_FOR_ROWS: Wanted = { T: 128 * 1024, D: 1024 * 1024 };

export class ResultRows {
  readonly #reader: RowReader;
  /** Many drivers have a statement described once, and then run it again and again. */
  readonly #columnsByText = new Map<string, ResultColumn[]>();

  constructor(reader: RowReader) {
    this.#reader = reader;
  }

  describe({ text }: Statement, body: Buffer): void {
    remember(this.#columnsByText, text, new BodyReader(body).columns());
  }

  read(statement: Statement, body: Buffer): void {
    this.#reader(statement, this.#columnsByText.get(statement.text) ?? [], new BodyReader(body).cells());
  }
}

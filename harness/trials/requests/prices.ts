/** Which of a request's numbers are prices that the page passes along, and that the user was never asked for. */
import { targetOf } from "../../model/references.ts";
import type { TableShape } from "../../model/tables.ts";
import { isWholeNumberType, numberColumns } from "../../model/values.ts";
import { isSameName, wasWritten } from "../../record/requests/cells.ts";
import { UUID } from "../../record/requests/hints.ts";
import { readRow } from "../../stores/postgres/faults/nudge.ts";
import type { WrongValue } from "../judges/value.ts";
import type { Subject } from "../trial.ts";
import { homesOf, isAbout, type NumberField } from "./form.ts";

/** Smaller numbers are equal by chance too often to show where one came from. */
const MIN_TELLING_PRICE = 10;
const MAX_ROWS_FOLLOWED = 3;

type Price = Extract<WrongValue, { type: "price" }>;

export async function pricesAmong(subject: Subject, numbers: NumberField[]): Promise<Price[]> {
  const hasPage = subject.request.exchange.controls !== undefined;
  const passedAlong = numbers.filter(
    (field) => (field.kind === "hidden" || !hasPage) && field.number > 1 && homesOf(subject, field).some(wasWritten),
  );
  if (passedAlong.length > 0) await subject.replayer.rewind();
  return (await Promise.all(passedAlong.map((field) => asPrice(subject, field)))).flat();
}

/** It has to be named like a price, or copied from a row that the new one points at. */
async function asPrice(subject: Subject, field: NumberField): Promise<Price[]> {
  const { hints } = subject.replayer.rig;
  const hasPage = subject.request.exchange.controls !== undefined;
  const source = await sourceOf(subject, field);
  const isNamed = hints.suggests("price", field.name) || (source !== undefined && hints.suggests("price", source));
  const isCopy = source !== undefined && field.number >= MIN_TELLING_PRICE;
  const isWorthIt = hasPage ? isNamed || isCopy : isNamed && source !== undefined;
  return isWorthIt ? [{ type: "price", field, value: 1, source, isCharge: hasPage && isNamed }] : [];
}

async function sourceOf(subject: Subject, field: NumberField): Promise<string | undefined> {
  const { rig } = subject.replayer;
  const shapes = rig.state.shapes();
  const found: string[] = [];
  for (const { table, row, after } of homesOf(subject, field).filter(wasWritten).slice(0, MAX_ROWS_FOLLOWED)) {
    const shape = shapes.get(table);
    for (const [column, id] of Object.entries(row.after ?? {})) {
      const parent = shape && shapes.get(targetOf(shape, column, shapes) ?? "");
      if (parent?.key.length !== 1 || id === null || !isComparable(id, parent)) continue;
      const values = await readRow(rig.sandbox.pool, { table: parent, key: [id] });
      const equal = numberColumns(parent, shapes).filter(
        ({ name }) => values?.[name] && isAbout(Number(values[name]), Number(after)),
      );
      found.push(...equal.map(({ name }) => `${parent.name}.${name}`));
    }
  }
  return found.find((place) => isSameName(place, field.name)) ?? found[0];
}

/** A link that is only guessed from a name may hold something that is no key of that table at all. */
function isComparable(id: string, { key, columns }: TableShape): boolean {
  const type = columns.find(({ name }) => name === key[0])?.type ?? "";
  return type === "uuid" ? UUID.test(id) : !isWholeNumberType(type) || /^\d{1,9}$/.test(id);
}

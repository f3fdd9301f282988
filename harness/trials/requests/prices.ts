/** Which of a request's numbers are prices that the page passes along, and that the user was never asked for. */
import { isSameName, wasWritten } from "../../record/requests/cells.ts";
import type { WrongValue } from "../judges/value.ts";
import type { Subject } from "../trial.ts";
import { homesOf, isAbout, type NumberField } from "./form.ts";
import { parentRowsOf } from "./parent-rows.ts";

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

/** It is tried if it was copied from a row that the new one points at, or is named like a price. */
async function asPrice(subject: Subject, field: NumberField): Promise<Price[]> {
  const { hints } = subject.replayer.rig;
  const hasPage = subject.request.exchange.controls !== undefined;
  const source = await sourceOf(subject, field);
  const isNamed = hints.suggests("price", field.name) || (source !== undefined && hints.suggests("price", source));
  const isCopy = source !== undefined && field.number >= MIN_TELLING_PRICE;
  const isWorthIt = hasPage ? isNamed || isCopy : isNamed && source !== undefined;
  return isWorthIt ? [{ type: "price", field, value: 1, source, isCopy: hasPage && isCopy }] : [];
}

async function sourceOf(subject: Subject, field: NumberField): Promise<string | undefined> {
  const found: string[] = [];
  for (const { table, row, after } of homesOf(subject, field).filter(wasWritten).slice(0, MAX_ROWS_FOLLOWED)) {
    const written = [{ table, inserted: 0, updated: 0, deleted: 0, rows: [row] }];
    for (const { table: parent, numbers } of await parentRowsOf(subject.replayer, written))
      for (const [name, number] of numbers) if (isAbout(number, Number(after))) found.push(`${parent.name}.${name}`);
  }
  return found.find((place) => isSameName(place, field.name)) ?? found[0];
}

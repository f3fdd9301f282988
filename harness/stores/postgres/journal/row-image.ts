/** A row image is Postgres's text form of a whole row: `(7,"two words",)`. Text keeps every value of every type. */
import type { RowImage } from "../../../model/tables.ts";
import type { Table } from "./tables.ts";

export type Field = string | null;

export function parseImage(image: string): Field[] {
  const fields: Field[] = [];
  for (let start = 1; start < image.length; ) {
    const end = endOfField(image, start);
    fields.push(unquote(image.slice(start, end)));
    start = end + 1;
  }
  return fields;
}

function endOfField(image: string, start: number): number {
  let end = start;
  // A quote inside a value is doubled, so a quoted field is a run of quoted stretches.
  while (image[end] === '"') end = image.indexOf('"', end + 1) + 1 || image.length;
  const comma = image.indexOf(",", end);
  return comma === -1 ? image.length - 1 : comma;
}

function unquote(raw: string): Field {
  if (raw === "") return null;
  return raw.startsWith('"') ? raw.slice(1, -1).replace(/(["\\])\1/g, "$1") : raw;
}

/** Writes a row exactly as Postgres does, so that the result can be compared with an image of its own. */
export function formatImage(table: Table, row: RowImage): string {
  const fields = table.columns.map(({ name }) => row[name] ?? null);
  const quote = (field: string): string =>
    /^$|["\\(), \t\n\r\v\f]/.test(field) ? `"${field.replace(/["\\]/g, "$&$&")}"` : field;
  return `(${fields.map((field) => (field === null ? "" : quote(field))).join(",")})`;
}

export function namedImage(table: Table, image: string): RowImage {
  return nameFields(table, parseImage(image));
}

export function nameFields(table: Table, fields: Field[]): RowImage {
  return Object.fromEntries(table.columns.map((column, place) => [column.name, fields[place] ?? null]));
}

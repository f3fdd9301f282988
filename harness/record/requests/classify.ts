/**
 * Tells what each field of a recorded request is, from the page's controls, the answers that came before it, and the
 * rows that it wrote. Names only choose where that evidence allows two readings, as when a quantity and an id are both 2.
 */
import { looksLikeId, namesIn } from "../../model/route.ts";
import type { TableChange, TableShape } from "../../model/tables.ts";
import { uniqueBy } from "../../support/group.ts";
import type { Exchange, FormControl } from "../http/exchange.ts";
import { carriedBy } from "./carried.ts";
import { type Field, fieldsOf } from "./fields.ts";
import { cookiesOf, tokenHeadersOf } from "./headers.ts";
import { isOpaque, namesCredential, namesForgeryToken, namesId, namesToken, shareSubject } from "./hints.ts";

/**
 * `input` is what the user typed or chose, or could have. `token` is a one-time or CSRF token. `hidden` is any other value
 * that the page sent by itself, such as a price or a version. `route` only says which operation is meant.
 */
export type FieldKind = "input" | "id" | "credential" | "token" | "hidden" | "route";

export interface Evidence {
  /** The sender's exchanges before this one. */
  earlier: readonly Exchange[];
  /** What the request wrote. */
  changes: readonly TableChange[];
  shapes: readonly TableShape[];
}

export interface StoredIn {
  table: string;
  column: string;
  /** The table of the row that the column identifies, if it is a key or a reference. */
  identifies?: string;
}

export interface ClassifiedField extends Field {
  kind: FieldKind;
  control?: FormControl;
  /** The columns of the written rows that hold the value. */
  storedIn: StoredIn[];
  /** For an id, the table of its row, where the written rows show it. */
  table?: string;
}

const PROTOCOL_FIELDS: Record<string, RegExp> = {
  graphql: /^(operations\.)?(\d+\.)?(operationName|extensions\..*|id|documentId)$|^map\./,
  "json-rpc": /^(\d+\.)?(jsonrpc|method|id)$/,
  trpc: /^batch$|^(input\.)?(\d+\.)?meta\./,
  "server-action": /\$ACTION_(ID_|REF_|KEY|\d+:0)/,
};

export function classify(exchange: Exchange, evidence: Evidence): ClassifiedField[] {
  return fieldsOf(exchange.request).map((field) => {
    const control = controlOf(field, exchange.controls ?? []);
    const storedIn = columnsHolding(field, evidence);
    const kind = kindOf({ ...field, control, storedIn }, exchange, evidence);
    const keys = storedIn.filter(({ identifies }) => identifies);
    const named = keys.find(({ column, identifies }) => shareSubject(field.name, `${column} ${identifies}`));
    return { ...field, kind, control, storedIn, table: kind === "id" ? (named ?? keys[0])?.identifies : undefined };
  });
}

/** The control that a field's value came from. A page with no form names its fields as it likes, so the value may decide. */
export function controlOf(field: Field, controls: readonly FormControl[]): FormControl | undefined {
  if (field.place === "path") return undefined;
  const holding = controls.filter((control) => holds(control, field));
  const named = holding.find(({ name }) => name === field.name);
  if (named || field.value === "") return named;
  // A typed 2 is no row id, however many ids are 2.
  const isFree = ({ options }: FormControl): boolean =>
    options !== undefined || !namesId(field.name) || isOpaque(field.value);
  const free = holding.filter(isFree);
  return (
    free.find(({ name, label }) => shareSubject(field.name, `${name} ${label}`)) ??
    free.find(({ touched, near, hidden, type }) => type !== "checkbox" && (touched || (near && !hidden)))
  );
}

function holds({ value, type }: FormControl, field: Field): boolean {
  if (field.type === "boolean") return type === "checkbox" && String(value !== "") === field.value;
  if (type === "select" && value.split("\n").includes(field.value)) return true;
  const plain = (text: string): string => text.replaceAll("\r\n", "\n").trim();
  return (
    plain(value) === plain(field.value) ||
    (field.type === "number" && value !== "" && Number(value) === Number(field.value))
  );
}

function kindOf(field: Omit<ClassifiedField, "kind">, exchange: Exchange, evidence: Evidence): FieldKind {
  const { name, value, control, storedIn } = field;
  if (namesOperation(field, exchange)) return "route";
  if (field.place === "path") return isRowInPath(field, evidence) ? "id" : "route";
  if (control?.type === "password" || isCredential(field, exchange)) return "credential";
  const isOffered = control !== undefined && !control.locked && (control.touched || !control.hidden);
  if (isOffered && !control.options) return "input";

  const sources = evidence.earlier.flatMap((earlier) =>
    carriedBy(earlier).filter((carried) => carried.value === value),
  );
  const isEchoed = cookiesOf(exchange.request).some((cookie) => cookie.value === value);
  const mayBeToken = isOpaque(value) && (sources.length > 0 || isEchoed);
  if (isOpaque(value) && namesToken(name)) return "token";
  if (isKey(field)) return "id";
  if (isOffered) return "input";
  const isLinked = sources.some((carried) => carried.where === "path" || namesId(carried.name));
  if (storedIn.length === 0 && isLinked && (isOpaque(value) || namesId(name))) return "id";
  if (mayBeToken && storedIn.length === 0) return "token";
  if (namesId(name) && sources.length > 0) return "id";
  // With no page to ask, what the app never gave and now stores is the sender's own.
  const wasGiven = sources.some((carried) => isOpaque(value) || carried.name === name);
  return exchange.controls === undefined && !wasGiven && storedIn.length > 0 ? "input" : "hidden";
}

function namesOperation({ place, path, value, name }: Field, { event }: Exchange): boolean {
  if (place === "path") return false;
  if (event.protocol) return PROTOCOL_FIELDS[event.protocol]?.test(path.join(".")) ?? false;
  return name === "_method" || (path.length === 1 && value === event.route.split(" ")[2]);
}

function isRowInPath({ value, storedIn }: Omit<ClassifiedField, "kind">, { changes }: Evidence): boolean {
  const rows = changes.flatMap((change) => change.rows).flatMap(({ before }) => (before ? [before] : []));
  return (
    looksLikeId(value) ||
    storedIn.some(({ identifies }) => identifies) ||
    rows.some((row) => namesIn(row).includes(value))
  );
}

function isCredential({ name, value }: Field, { request, controls }: Exchange): boolean {
  if (controls === undefined && /password/i.test(name)) return true;
  const isInHeader = tokenHeadersOf(request).some(
    (header) => header.name === "authorization" && header.value === value,
  );
  return isOpaque(value) && !namesForgeryToken(name) && (isInHeader || namesCredential(name));
}

/** A number may be in a key by chance. It is not taken for one if another column holds it under the field's own name. */
function isKey({ name, value, storedIn }: Omit<ClassifiedField, "kind">): boolean {
  const keys = storedIn.filter(({ identifies }) => identifies);
  if (keys.length === 0) return false;
  if (isOpaque(value) || namesId(name) || keys.length === storedIn.length) return true;
  const isNamed = ({ column }: StoredIn): boolean => shareSubject(name, column);
  return keys.some(isNamed) && !storedIn.some((column) => !column.identifies && isNamed(column));
}

function columnsHolding({ value, type }: Field, { changes, shapes }: Evidence): StoredIn[] {
  if (value === "" || type === "null") return [];
  // Postgres pads a numeric with zeros.
  const isSame = (stored: string | null | undefined): boolean =>
    stored === value || (/^-?\d+\.\d+$/.test(stored ?? "") && Number(stored) === Number(value));
  const found = changes.flatMap(({ table, rows }) => {
    const shape = shapes.find(({ name }) => name === table);
    return rows.flatMap(({ before, after }) =>
      Object.keys(after ?? before ?? {}).flatMap((column): StoredIn[] => {
        const { serial, references } = shape?.columns.find(({ name }) => name === column) ?? {};
        // The request cannot have known a number that was drawn for its own new row.
        if ((serial && !before) || !(isSame(after?.[column]) || isSame(before?.[column]))) return [];
        const isOwnKey = shape?.key.length === 1 && shape.key[0] === column;
        return [{ table, column, identifies: references ?? (isOwnKey ? table : undefined) }];
      }),
    );
  });
  return uniqueBy(found, ({ table, column }) => `${table} ${column}`);
}

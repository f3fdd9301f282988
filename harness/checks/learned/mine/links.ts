/**
 * Finds references that have no foreign key, by their values: a column points at a table whose keys hold its values.
 * Small numbers are keys of many tables, so those are ranked by what the journey made, by name, and by how closely the
 * values fill the table's range. A type column may split a column between several tables.
 */
import type { RowChange } from "../../../model/tables.ts";
import { type Catalog, type Column, columnOf, type Discriminator, type Link, type Table } from "../rows/catalog.ts";
import { type Fetcher, valuesOf } from "../rows/fetch.ts";
import { imagesOf, type Row } from "../rows/state.ts";
import { categoriesIn } from "./ground.ts";
import { namesTable } from "./hints.ts";

const VALUES_PER_COLUMN = 30;
const MAX_TARGETS = 3;
const MAX_TYPE_COLUMNS = 3;
const SHARE_FOUND = 0.9;
/** A new key this high is not matched by chance. */
const TELLING_KEY = 5;
const TELLING_VALUES = 10;

type Changes = Map<Table, RowChange[]>[];

interface Pointer {
  child: Table;
  column: Column;
  only?: Discriminator;
  values: string[];
  /** The values in rows that the journey inserted. */
  fresh: string[];
  /** In most rows it equals the row's own key, which makes the row no child of itself. */
  mirrorsKey: boolean;
}

interface Target {
  parent: Table;
  key: Column;
  keys: Set<string>;
  fresh: Set<string>;
  highest: number;
}

/** `children` have been sampled. */
export async function findLinks(
  fetcher: Fetcher,
  catalog: Catalog,
  children: Table[],
  changes: Changes,
): Promise<Link[]> {
  const pointers = children.flatMap((child) => pointersIn(child, fetcher.rows(child), catalog, changes));
  const targets: Target[] = [];
  for (const parent of catalog.tables.values()) {
    const key = parent.key.length === 1 ? columnOf(parent, parent.key[0] as string) : undefined;
    const asked = [...new Set(pointers.flatMap(({ column, values }) => (key && fits(column, key) ? values : [])))];
    if (!key || asked.length === 0) continue;
    const written = changes.flatMap((span) => span.get(parent) ?? []);
    const keys = new Set([
      ...(await fetcher.present(parent, key.name, asked)),
      ...valuesOf(imagesOf(written), key.name),
    ]);
    const highest = key.holds === "integer" && keys.size > 0 ? await fetcher.highest(parent, key.name) : 0;
    targets.push({ parent, key, keys, highest, fresh: new Set(valuesOf(inserted(written), key.name)) });
  }

  return pointers
    .filter(({ only }) => !only)
    .flatMap((whole) => {
      const splits = pointers.filter(({ column, only }) => column === whole.column && only);
      for (const type of new Set(splits.map(({ only }) => only?.column))) {
        const links = splits
          .filter(({ only }) => only?.column === type)
          .flatMap((one) => linksOf(one, targets, changes.length > 0));
        const sure = links.filter(({ basis }) => basis === "sure");
        const isNamed = sure.some(({ only, parent }) => namesTable(only?.value ?? "", parent));
        if (isNamed || new Set(sure.map(({ parent }) => parent)).size > 1) return sure;
      }
      // Whoever gave a table foreign keys would have given one to a plain reference too.
      const hasKeys = catalog.links.some(({ child, basis }) => child === whole.child && basis === "foreign-key");
      return linksOf(whole, targets, changes.length > 0).filter(({ basis }) => basis === "sure" || !hasKeys);
    });
}

function inserted(changes: RowChange[]): Row[] {
  return changes.flatMap(({ before, after }) => (after && !before ? [after] : []));
}

function fits({ holds }: Column, key: Column): boolean {
  return holds === key.holds || (holds === "text" && key.holds === "uuid");
}

function pointersIn(child: Table, sample: Row[], { links }: Catalog, changes: Changes): Pointer[] {
  const written = changes.flatMap((span) => span.get(child) ?? []);
  const rows = [...imagesOf(written), ...sample];
  const categories = [...categoriesIn(child, rows)].filter(([name]) => columnOf(child, name).holds === "text");
  const splits = categories
    .slice(0, MAX_TYPE_COLUMNS)
    .flatMap(([column, values]) => values.map((value): Discriminator => ({ column, value })));
  const isOpen = ({ name, holds }: Column): boolean =>
    ["integer", "uuid", "text"].includes(holds) &&
    String(child.key) !== name &&
    !links.some((link) => link.child === child && link.column === name);

  return child.columns.filter(isOpen).flatMap((column) =>
    [undefined, ...splits.filter((only) => only.column !== column.name)].flatMap((only) => {
      const valuesIn = (some: Row[]): string[] => {
        const own = some.filter((row) => !only || row[only.column] === only.value);
        const values = valuesOf(own, column.name).filter((value) => value !== "0" && value !== "");
        return [...new Set(values)].slice(0, VALUES_PER_COLUMN);
      };
      const values = valuesIn(rows);
      const mirrorsKey = rows.filter((row) => row[column.name] === row[String(child.key)]).length * 2 > rows.length;
      return values.length > 0 ? [{ child, column, only, values, mirrorsKey, fresh: valuesIn(inserted(written)) }] : [];
    }),
  );
}

function linksOf(
  { child, column, only, values, fresh, mirrorsKey }: Pointer,
  targets: Target[],
  wasPlayed: boolean,
): Link[] {
  const top = Math.max(...values.map(Number));
  const ranked = targets
    .filter(({ key, parent }) => fits(column, key) && !(mirrorsKey && parent === child))
    .filter(({ keys }) => values.filter((value) => keys.has(value)).length >= values.length * SHARE_FOUND)
    .map((target) => {
      const isNamed = namesTable(only?.value ?? column.name, target.parent) || namesTable(column.name, target.parent);
      const met = fresh.filter((value) => target.fresh.has(value));
      const reach = column.holds === "integer" ? Math.min(1, top / target.highest) : 1;
      const isTold = met.length === fresh.length && met.some((value) => Number(value) >= TELLING_KEY);
      const fills = values.length >= TELLING_VALUES && reach >= SHARE_FOUND;
      return { target, isNamed, isTold, fills, score: 4 * Number(isNamed) + 2 * Number(met.length > 0) + reach };
    })
    .sort((left, right) => right.score - left.score);

  const [best, second] = ranked;
  if (!best) return [];
  // A close fit alone is enough for a question about old rows, and not to blame a step.
  const standsOut = (best.isTold && !second?.isTold) || (best.fills && !second?.fills && !wasPlayed);
  const isSure = best.isNamed || standsOut || column.holds === "uuid" || (column.holds === "text" && values.length > 1);
  return ranked.slice(0, isSure ? 1 : MAX_TARGETS).map(({ target: { parent, key } }) => ({
    ...{ child, column: column.name, parent, parentColumn: key.name, only },
    basis: isSure ? "sure" : "possible",
  }));
}

import { NameHints } from "../../harness/model/name-hints.ts";
import { EffectComparer } from "../../harness/trials/effects/comparer.ts";

/** Names that say nothing, so that no judge can lean on one. */
const COLUMNS = { id: "integer", n: "integer", m: "integer", s: "text", up: "integer" };
export const SHAPES = new Map(
  ["a", "b", "c"].map((name) => {
    const columns = Object.entries(COLUMNS).map(([column, type]) => ({
      name: column,
      type,
      serial: column === "id",
      references: column === "up" && name === "b" ? "a" : null,
    }));
    return [name, { name, sqlName: name, key: ["id"], columns }];
  }),
);

const text = (row) =>
  row && Object.fromEntries(Object.entries(row).map(([key, value]) => [key, value?.toString() ?? null]));
export const insert = (table, row = {}) => ({ table, before: null, after: text({ id: 99, ...row }) });
export const update = (table, before, after, id = 1) => ({
  table,
  before: text({ id, ...before }),
  after: text({ id, ...before, ...after }),
});

export function attempt(writes, { statuses = [200], tone = undefined, commits = undefined, events = [] } = {}) {
  const tables = [...new Set(writes.map(({ table }) => table))];
  const effect = tables.map((table) => {
    const rows = writes.filter((write) => write.table === table).map(({ before, after }) => ({ before, after }));
    const inserted = rows.filter(({ before }) => !before).length;
    return { table, inserted, updated: rows.length - inserted, deleted: 0, rows };
  });
  return {
    effect,
    commits: commits ?? (tables.length > 0 ? [tables] : []),
    answers: statuses.map((status) => ({ event: { status, route: "POST /x" }, answer: "" })),
    events,
    told: tone && { tone, text: "" },
  };
}

export function evidence(played, serials, { once = false, checksHeld = false } = {}) {
  return {
    attempt: played,
    serials,
    comparer: new EffectComparer(SHAPES, SHAPES.keys()),
    request: {
      step: { options: { once } },
      tables: [...SHAPES.keys()],
      isOnce: once,
      prompt: serials?.[0]?.effect ?? [],
    },
    hints: new NameHints(),
    checksHeld,
  };
}

export const summary = ({ verdict, reason, symptom }) => `${verdict} ${reason}${symptom?.question ? "?" : ""}`;

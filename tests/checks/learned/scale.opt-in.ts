import { expect, test } from "vitest";
import { learnRules } from "../../../harness/checks/learned/learn.ts";
import { inTransaction } from "../../../harness/checks/read/transaction.ts";
import { useDatabases } from "../environment.ts";

const database = useDatabases();

/** Fifty parents and their children, with no foreign key and no index but the keys. */
const pairs = (children: number) =>
  Array.from(
    { length: 50 },
    (_, n) => `
      create table p${n} as select i as id, 0 as n, 0::bigint as total, i * 7 % 90 as other, md5(i::text) as label from generate_series(1, ${children / 9}) i;
      create table c${n} as select i as id, 1 + (hashint4(i) & 2147483647) % ${children / 9} as p${n}_id, 1 + i % 4 as quantity, 50 + i * 13 % 900 as price, i % 7 = 0 as gone from generate_series(1, ${children}) i;
      update p${n} set n = f.n, total = f.total from (
        select p${n}_id, count(*) filter (where not gone) as n, sum(quantity * price) as total from c${n} group by 1) f where id = p${n}_id;
      alter table p${n} add primary key (id); alter table c${n} add primary key (id);`,
  ).join("");

test.each([1800, 18_000])(
  "learns from 100 tables with %i children in each pair",
  { timeout: 300_000 },
  async (children) => {
    const { environment } = await database(`${pairs(children)} analyze`);
    const [began, cpu] = [performance.now(), process.cpuUsage()];
    const rules = await inTransaction(environment, "read only", (client) => learnRules(client, {}));
    const { user, system } = process.cpuUsage(cpu);
    const held = rules.flatMap(({ cases: [{ ground }] }) => ground).at(0);
    const rows = held.tables.reduce((sum, table) => sum + held.start.rows(table).length, 0);
    console.log({
      ms: Math.round(performance.now() - began),
      cpuMs: Math.round((user + system) / 1000),
      rowsInMemory: rows,
    });
    const believed = rules.filter(({ standing }) => standing === "idle").map(({ cases }) => cases[0].reading.kind);
    expect(believed.filter((kind) => kind === "count")).toHaveLength(50);
    expect(believed.filter((kind) => kind === "sum")).toHaveLength(50);
    expect(rows).toBeLessThan(100 * 3400);
  },
);

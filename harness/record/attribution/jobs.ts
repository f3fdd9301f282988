/** Whether a request's jobs are done, judged by how many transactions have written each table. */

/** For each transaction that committed, the tables that it wrote. */
export type Commits = string[][];

/** What one request wrote in the journey. */
export interface Workload {
  /** Before it answered. */
  prompt: Commits;
  /** Afterwards. */
  late: Commits;
}

export function commitsTo(table: string, commits: Commits): number {
  return commits.filter((tables) => tables.includes(table)).length;
}

/** Counts are compared, and not just tables, since a job often writes the table that queued it. */
export function jobsAreDone({ prompt, late }: Workload, seen: Commits): boolean {
  const requests = requestsIn(seen, { prompt, late });
  const usual = [...prompt, ...late];
  return late.flat().every((table) => commitsTo(table, seen) >= requests * commitsTo(table, usual));
}

/** Each of these requests has had every write that its jobs usually make. A table is counted whoever wrote it. */
export function allJobsRan(sent: Workload[], seen: Commits): boolean {
  const usual = sent.flatMap(({ prompt, late }) => [...prompt, ...late]);
  return sent.flatMap(({ late }) => late.flat()).every((table) => commitsTo(table, seen) >= commitsTo(table, usual));
}

/** The tables that only the request writes. They tell how many requests went through, and so how many jobs are due. */
export function tellingTables({ prompt, late }: Workload): string[] {
  return prompt.flat().filter((table) => commitsTo(table, late) === 0);
}

function requestsIn(seen: Commits, { prompt, late }: Workload): number {
  if (prompt.length === 0) return 1;
  const telling = tellingTables({ prompt, late });
  if (telling.length === 0) return prompt.flat().some((table) => commitsTo(table, seen) > 0) ? 1 : 0;
  return Math.min(...telling.map((table) => Math.floor(commitsTo(table, seen) / commitsTo(table, prompt))));
}

/** The workload without the late writes that one request, given all the time there is, did not make. */
export function asSeen({ prompt, late }: Workload, seen: Commits): Workload {
  const kept: Commits = [];
  for (const tables of late) {
    const made = tables.filter((table) => commitsTo(table, [...prompt, ...kept]) < commitsTo(table, seen));
    if (made.length > 0) kept.push(made);
  }
  return { prompt, late: kept };
}

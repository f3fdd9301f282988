/** Blind A/B judging, for what no command can score. The runtime makes the candidate, labels the sides and counts. */
import { randomInt } from "node:crypto";
import { mkdtemp, readdir, readFile, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { choiceOf } from "../hosts/answer.ts";
import type { Host } from "../hosts/hosts.ts";
import { judgePrompt } from "../hosts/prompts.ts";
import type { Reply } from "../hosts/turn.ts";
import { type Criterion, concerning, type Qualitative } from "../pack/schema.ts";
import type { Panel, Setback } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { playWithinBudget, takeTurn, untilAnswered } from "./budget.ts";
import { afterSetup, execute, failuresIn, idsOf } from "./commands.ts";
import { Stop, sendBack } from "./stops.ts";

type Side = "A" | "B";
type Vote = Panel["votes"][number];

/** A judge who always picks the same letter says nothing, so the candidate must also win from both sides. */
export function panelVerdict(votes: readonly Vote[], agreement: number): Panel["verdict"] {
  const wins = votes.filter(({ choice, candidateWas }) => choice === candidateWas);
  const losses = votes.filter(({ choice, candidateWas }) => choice !== candidateWas && choice !== "tie");
  const carries = (some: readonly Vote[]): boolean =>
    some.length / votes.length >= agreement && new Set(some.map(({ choice }) => choice)).size === 2;
  if (carries(wins)) return "WON";
  return carries(losses) ? "LOST" : "INCONCLUSIVE";
}

function readIfThere(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch(() => undefined);
}

async function askJudge(
  run: Run,
  host: Host,
  criterion: Criterion,
  sides: Record<Side, Buffer>,
  reminder: string,
): Promise<Reply> {
  takeTurn(run);
  const extension = extname(criterion.reference);
  const cwd = await mkdtemp(join(tmpdir(), "gauntlet-panel-"));
  const files = Object.entries(sides).map(([side, content]) => ({ path: join(cwd, side + extension), content }));
  try {
    for (const { path, content } of files) {
      await writeFile(path, content);
      await utimes(path, 0, 0);
    }
    const prompt = judgePrompt(criterion.question, extension) + reminder;
    const reply = await playWithinBudget(run, host, { role: "judge", cwd, prompt, evidence: [] });
    const intact = await Promise.all(
      files.map(async ({ path, content }) => (await readIfThere(path))?.equals(content)),
    );
    if (!intact.every(Boolean) || (await readdir(cwd)).length !== files.length) {
      return { kind: "failed", reason: "it is read-only, but it wrote to its folder" };
    }
    return reply.kind === "answered" && !choiceOf(reply.answer)
      ? { kind: "failed", reason: 'it gave no "choice"' }
      : reply;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

type Entries = { candidate: Buffer; reference: Buffer; evidence: string };

async function makeEntries(run: Run, sliceId: string, criterion: Criterion): Promise<Entries | Setback> {
  const made: Partial<Entries> = {};
  const trail = await afterSetup(run, { commit: run.slice(sliceId).head, sliceId }, async (place) => {
    made.reference = await readIfThere(join(place.folder, criterion.reference));
    if (!made.reference) throw new Stop("PACK_DEFECT", `The reference ${criterion.reference} is not a committed file.`);
    const { evidence, result } = await execute(run, place, "candidate", criterion);
    made.candidate = criterion.artifact ? await readIfThere(join(place.folder, criterion.artifact)) : result.stdout;
    made.evidence = evidence.id;
    return [evidence];
  });
  const lead = `The candidate for ${criterion.id} could not be made`;
  const failure = failuresIn(trail, lead);
  const { candidate, reference, evidence } = made;
  if (!failure && candidate?.length && reference && evidence) return { candidate, reference, evidence };
  return (
    failure ?? { reason: `${lead}: ${criterion.artifact ?? "the output"} is empty or missing.`, evidence: idsOf(trail) }
  );
}

async function convene(
  run: Run,
  host: Host,
  sliceId: string,
  rule: Qualitative,
  criterion: Criterion,
  entries: Entries,
): Promise<Panel> {
  const { candidate, reference, evidence } = entries;
  const firstSide = randomInt(2);
  const votes: Vote[] = [];
  for (let seat = 0; seat < rule.judges; seat++) {
    const candidateWas = (firstSide + seat) % 2 === 0 ? "A" : "B";
    const sides = candidateWas === "A" ? { A: candidate, B: reference } : { A: reference, B: candidate };
    const { answer } = await untilAnswered(run, sliceId, "judge", (reminder) =>
      askJudge(run, host, criterion, sides, reminder),
    );
    votes.push({ candidateWas, choice: choiceOf(answer) ?? "tie", summary: answer.summary });
  }
  return { criterion: criterion.id, verdict: panelVerdict(votes, rule.agreement), votes, evidence };
}

export function panelText({ criterion, verdict, votes }: Panel): string {
  const wins = votes.filter(({ choice, candidateWas }) => choice === candidateWas).length;
  return `${criterion} ${verdict}: ${wins} of ${votes.length} blind judges chose the candidate`;
}

/** `host` is asked for only when there is something to judge. */
export async function judgeSlice(run: Run, sliceId: string, host: () => Host): Promise<void> {
  const rule = run.pack.contract["critic-protocol"].qualitative;
  const panels: Panel[] = [];
  for (const criterion of concerning(rule?.criteria ?? [], sliceId)) {
    const entries = await makeEntries(run, sliceId, criterion);
    if ("reason" in entries) return sendBack(run, sliceId, entries);
    const panel = await convene(run, host(), sliceId, rule as Qualitative, criterion, entries);
    if (panel.verdict !== "WON") {
      const remarks = panel.votes.map(
        ({ candidateWas, summary }) => `With the candidate as ${candidateWas}: ${summary}`,
      );
      return sendBack(run, sliceId, {
        reason: [`${panelText(panel)}.`, ...remarks].join("\n"),
        evidence: [panel.evidence],
      });
    }
    run.log(panelText(panel), sliceId);
    panels.push(panel);
  }
  const earned = { ...run.slice(sliceId).earned, panels };
  run.move(sliceId, { state: "passed", earned }, "passed, and waits for final verification");
}

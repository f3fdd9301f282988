/** The end of a run: the evidence is checked once more, and then a passport or a blocker packet is written. */
import { join } from "node:path";
import { writeFileSync } from "atomically";
import { sha256 } from "../digest.ts";
import { boundReached, playWithinBudget } from "../gates/budget.ts";
import { blockingOnStop } from "../gates/stops.ts";
import { requireSoundChain } from "../gates/verification.ts";
import type { Host } from "../hosts/hosts.ts";
import { escalationPrompt } from "../hosts/prompts.ts";
import { pathOf, type RuntimeFile } from "../state/layout.ts";
import type { Outcome } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { blockerMarkdown, blockerPacket } from "../views/blocker.ts";
import { passportMarkdown } from "../views/passport.ts";

/** A fresh agent puts the stop in plain words. The packet is complete without it. */
async function escalate(run: Run, host: Host | undefined): Promise<void> {
  const blocked = run.slices().filter(({ blocker }) => blocker);
  const about = sha256(JSON.stringify(blocked.map(({ blocker }) => blocker)));
  if (run.record.escalation?.about === about) return;
  run.update({ escalation: undefined });
  if (!host || boundReached(run)) return;

  run.spend(1);
  const evidence = [...new Set(blocked.flatMap(({ blocker }) => blocker?.evidence ?? []))];
  const prompt = escalationPrompt(run, blocked, evidence);
  const reply = await run.workspace.inRoom(blocked[0]?.head ?? run.record.base, (cwd) =>
    playWithinBudget(run, host, { role: "escalation", cwd, prompt, evidence }),
  );
  if (reply.kind === "failed") return run.log(`no explanation from the escalation agent: ${reply.reason}`);
  const { summary, human_dependency: humanDependency, question } = reply.answer;
  run.update({ escalation: { about, summary, humanDependency, question } });
}

/** A copy stays in the run's own folder, where the next run will not replace it. */
function publish(run: Run, file: RuntimeFile, name: string, text: string): void {
  writeFileSync(join(run.folder, name), text);
  writeFileSync(pathOf(run.repository, file), text);
}

function outcomeOf(run: Run): Outcome {
  const integrated = run.integrated().length;
  if (integrated === run.pack.slices.length) return "PASSED";
  return integrated > 0 ? "PARTIAL" : "BLOCKED";
}

export async function conclude(run: Run, host?: Host): Promise<Outcome> {
  for (const slice of run.integrated()) await blockingOnStop(run, slice.id, async () => requireSoundChain(run, slice));
  const outcome = outcomeOf(run);
  if (outcome === "PASSED") {
    await run.workspace.removeAll();
    publish(run, "passport", "product-passport.md", passportMarkdown(run));
  } else {
    await escalate(run, host);
    const packet = blockerPacket(run, outcome);
    publish(run, "blockerJson", "blocker.json", `${JSON.stringify(packet, null, 2)}\n`);
    publish(run, "blockerText", "blocker.md", blockerMarkdown(packet));
  }
  run.log(`the run ended ${outcome}`, undefined, () => run.update({ outcome }));
  return outcome;
}

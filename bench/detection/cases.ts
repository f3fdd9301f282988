/** A case is one run and its verdict. It counts towards one cell of the table. */
import type { Finding, FindingClass, Result } from "../../harness/model/result.ts";
import { type App, copyProject, type Flaw, fits, isAt, type ReportedFlaw } from "./apps.ts";
import { runPlainTest } from "./plain/run-plain.ts";
import { makeMistake, type RigFault } from "./rig-faults.ts";
import { runSweep } from "./run-sweep.ts";

export const MODES = ["stations", "bare", "plain", "rig", "reported", "races", "sound"] as const;
export type Mode = (typeof MODES)[number];

export interface Verdict {
  /** The bug was found, the rig fault was noticed and not blamed on the app, or the sound run was clean. */
  isRight: boolean;
  /** The classes of the findings that bear on the verdict, where the table counts them. */
  classes?: FindingClass[];
  detail: string;
}

export interface Case {
  mode: Mode;
  app: App;
  name: string;
  seed: number;
  /** `folder` is empty, and the case's own. */
  run(folder: string): Promise<Verdict>;
}

export function sweptFlaw(mode: "stations" | "bare" | "races", flaw: Flaw, seed: number): Case {
  const { app, name } = flaw;
  const stations = mode !== "bare";
  // The default ranking is tried by the other modes. This one asks only how surely the overlap is forced.
  const flags = mode === "races" ? ["--station", flaw.station] : [];
  const run = async (folder: string): Promise<Verdict> => {
    copyProject(app, folder, { stations });
    const result = await runSweep({ app, folder, seed, flaws: [name], flags });
    return { isRight: result.findings.some((finding) => fits(finding, flaw, stations)), detail: describe(result) };
  };
  return { mode, app, name, seed, run };
}

export function reportedFlaw(flaw: ReportedFlaw, seed: number): Case {
  const { app, name, journey } = flaw;
  const run = async (folder: string): Promise<Verdict> => {
    copyProject(app, folder, { stations: false });
    const result = await runSweep({ app, folder, seed, journey, flaws: [name] });
    const classes = result.findings.filter((finding) => isAt(finding, flaw)).map((finding) => finding.class);
    const isRight = classes.includes("confirmed") || classes.includes("suspected");
    return { isRight, classes, detail: describe(result) };
  };
  return { mode: "reported", app, name, seed, run };
}

/** A test that fails on the sound app too has found nothing, so that is run first. */
export function plainFlaw({ app, name }: Flaw, onSoundApp: (app: App, folder: string) => Promise<void>): Case {
  const run = async (folder: string): Promise<Verdict> => {
    await onSoundApp(app, folder);
    const failure = await runPlainTest(app, name, folder);
    return { isRight: failure !== undefined, detail: failure ?? "the test passed" };
  };
  return { mode: "plain", app, name, seed: 0, run };
}

export function rigFault(fault: RigFault, seed: number): Case {
  const { app, name, station } = fault;
  const run = async (folder: string): Promise<Verdict> => {
    copyProject(app, folder, { stations: true });
    makeMistake(fault, folder);
    const result = await runSweep({ app, folder, seed, flags: ["--station", station] });
    const { findings, doubts, exitCode } = result;
    const crashed = doubts.some((doubt) => doubt.startsWith("Gauntlet crashed"));
    const isRight = exitCode === 2 && !crashed && findings.every((finding) => finding.class === "rig");
    return { isRight, detail: describe(result) };
  };
  return { mode: "rig", app, name, seed, run };
}

export function soundApp(app: App, journey: string, seed: number): Case {
  const run = async (folder: string): Promise<Verdict> => {
    copyProject(app, folder, { stations: true });
    const result = await runSweep({ app, folder, seed, journey });
    const classes = result.findings.map((finding) => finding.class);
    const isClean = result.exitCode === 0 && classes.length === 0;
    const isRight = app.invitesQuestions ? wasSwept(result) && !classes.includes("confirmed") : isClean;
    return { isRight, classes, detail: describe(result) };
  };
  return { mode: "sound", app, name: `${app.name} ${journey}`, seed, run };
}

/** A run that broke off, or judged no trial, has raised no alarm only because it did not look. */
function wasSwept({ steps, stations, doubts, restore }: Result): boolean {
  const wasCutShort = doubts.some((doubt) =>
    /^(Gauntlet crashed|The run could not go on|The run was stopped)/.test(doubt),
  );
  const hasJudged = stations.some(({ trials }) => trials.some(({ verdict }) => verdict !== "unverified"));
  return hasJudged && !wasCutShort && steps.every(({ error }) => error === undefined) && restore.status === "exact";
}

function describe({ exitCode, findings, doubts }: Result): string {
  const line = (finding: Finding): string =>
    `${finding.class} ${finding.kind} at ${finding.station} (${finding.check ?? finding.step})`;
  return [`exit ${exitCode}`, ...findings.map(line), ...doubts].join("; ");
}

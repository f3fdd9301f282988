import type { Finding } from "../model/result.ts";

/**
 * A check that first breaks at the very step where the app gave an error is that error's doing, and part of its blast.
 * So is one that breaks there on the same rows as an earlier check of its station.
 */
export function foldIntoCauses(findings: Finding[]): Finding[] {
  const isCause = (finding: Finding): boolean =>
    finding.class === "confirmed" && (finding.kind === "hidden-error" || finding.kind === "crash");
  const causeOf = (finding: Finding): Finding | undefined =>
    finding.check !== null && finding.class !== "rig"
      ? (findings.find((other) => isCause(other) && other.step === finding.step) ?? earlierTwinOf(finding, findings))
      : undefined;

  return findings
    .filter((finding) => causeOf(finding) === undefined)
    .map((finding) => {
      const effects = findings.filter((other) => causeOf(other) === finding);
      const [first] = effects.toSorted(
        (left, right) => Number(right.station === finding.station) - Number(left.station === finding.station),
      );
      if (!first) return finding;
      if (finding.check !== null) return { ...finding, blast: `${finding.blast} ${brokeWithIt(effects)}` };
      const { station, check, samples } = first;
      return { ...finding, station, check, samples, blast: brokeWithIt(effects) };
    });
}

export function brokeWithIt(effects: Finding[]): string {
  return effects
    .map(({ check, station, reality }) => `"${check}" at ${station} broke with it: ${reality.replace(/\.$/, "")}.`)
    .join(" ");
}

/** Only the station's first confirmed break at a step takes others in, so that no finding is folded into a folded one. */
function earlierTwinOf(finding: Finding, findings: Finding[]): Finding | undefined {
  const first = findings.find(
    ({ station, step, check, class: sureness }) =>
      station === finding.station && step === finding.step && check !== null && sureness === "confirmed",
  );
  const keysOf = ({ samples }: Finding): string[] => samples.map(({ key }) => JSON.stringify(key));
  const sharesRows = first && keysOf(finding).some((key) => key !== "{}" && keysOf(first).includes(key));
  return sharesRows && first !== finding ? first : undefined;
}

const CLASS_ORDER: Finding["class"][] = ["confirmed", "suspected", "unconfirmed", "rig"];

export function bySureness(left: Pick<Finding, "class">, right: Pick<Finding, "class">): number {
  return CLASS_ORDER.indexOf(left.class) - CLASS_ORDER.indexOf(right.class);
}

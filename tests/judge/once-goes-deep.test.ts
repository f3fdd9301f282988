import { expect, test } from "vitest";
import { whyNotDeep } from "../../harness/checks/stations/rank.ts";

const signUp = { options: {} };
const send = { options: { once: true } };

/** `stepsByRank` gives each station's steps, riskiest first. */
function deepRanks(stepsByRank, steering = {}) {
  const ranking = stepsByRank.map((steps, rank) => ({ station: { name: `s${rank}` }, steps }));
  const reasons = whyNotDeep(ranking, { depth: "auto", stations: [], ...steering });
  return ranking.flatMap((ranked, rank) => (reasons.get(ranked) === undefined ? [rank] : []));
}

const topFive = Array(5).fill([signUp]);

test("a `once` step below the top five gets its riskiest station, and no other", () => {
  expect(deepRanks([...topFive, [signUp], [send], [send]])).toEqual([0, 1, 2, 3, 4, 6]);
});

test("a `once` step that the top five reach adds nothing", () => {
  expect(deepRanks([[send], ...topFive, [send]])).toEqual([0, 1, 2, 3, 4]);
});

test("--station and --depth surface still have the last word", () => {
  expect(deepRanks([...topFive, [send]], { stations: ["s1"] })).toEqual([1]);
  expect(deepRanks([...topFive, [send]], { depth: "surface" })).toEqual([]);
});

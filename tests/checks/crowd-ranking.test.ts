import { expect, test } from "vitest";
import { whyNoCrowd, whyNotDeep } from "../../harness/checks/stations/rank.ts";

const signUp = { options: {} };
const send = { options: { once: true } };

/** `stepsByRank` gives each station's steps, riskiest first. */
function crowdRanks(stepsByRank, steering = {}) {
  const ranking = stepsByRank.map((steps, rank) => ({ station: { name: `s${rank}` }, steps }));
  const plan = { depth: "auto", stations: [], steps: [], ...steering };
  const reasons = whyNotDeep(ranking, plan);
  return ranking.flatMap((ranked, rank) => ((reasons.get(ranked) ?? whyNoCrowd(ranked, ranking, plan)) ? [] : [rank]));
}

const topFive = Array(5).fill([signUp]);

test("a `once` step below the top five gets its riskiest station, and no other", () => {
  expect(crowdRanks([...topFive, [signUp], [send], [send]])).toEqual([0, 1, 2, 3, 4, 6]);
});

test("a `once` step that the top five reach adds nothing", () => {
  expect(crowdRanks([[send], ...topFive, [send]])).toEqual([0, 1, 2, 3, 4]);
});

test("--station and --depth surface still have the last word", () => {
  expect(crowdRanks([...topFive, [send]], { stations: ["s1"] })).toEqual([1]);
  expect(crowdRanks([...topFive, [send]], { depth: "surface" })).toEqual([]);
});

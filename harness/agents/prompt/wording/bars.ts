/** The bar for each kind of work, for when no model is there to name a particular one. */
import type { KnownWorkType } from "../brief/work-types.ts";

export interface StockBar {
  /** What the work is held against when the user names nothing. */
  reference: string;
  /** What a critic does to see the real thing. */
  inspection: string;
  /** What decides a comparison. */
  qualities: string;
  /** A machine can decide it, so no blind comparison is needed. */
  measured: boolean;
}

export const STOCK_BARS: Record<KnownWorkType, StockBar> = {
  Game: {
    reference: "real footage and screenshots of the best-reviewed commercial game in this genre",
    inspection: "plays the running game",
    qualities: "feel, look, sound and how readable the action is",
    measured: false,
  },
  "Website or app": {
    reference: "the three most admired live products that do the same job",
    inspection: "uses the running product at phone and desktop sizes",
    qualities: "clarity, speed, accessibility and finish",
    measured: false,
  },
  Writing: {
    reference: "three published pieces that are widely held to be the best of this kind",
    inspection: "reads the whole text as its audience would",
    qualities: "clarity, substance, voice and the wish to read on",
    measured: false,
  },
  "Backend or code": {
    reference: "the test suite and benchmark results of the strongest established implementation of the same job",
    inspection: "runs the code, its tests and its benchmarks from a clean checkout",
    qualities: "correctness first, then speed and behaviour on bad input",
    measured: true,
  },
  Design: {
    reference: "three award-winning designs for the same medium and audience",
    inspection: "looks at the rendered design at its real size",
    qualities: "hierarchy, typography, colour and distinctiveness",
    measured: false,
  },
  Marketing: {
    reference: "three real campaigns with published results, aimed at the same audience",
    inspection: "meets the finished material as a doubtful buyer would",
    qualities: "attention, credibility and the pull to act",
    measured: false,
  },
  Research: {
    reference: "the strongest published result on the same question, under its own evaluation method",
    inspection: "reruns the analysis and opens every source",
    qualities: "accuracy, reproducibility and claims that go no further than the evidence",
    measured: true,
  },
  Other: {
    reference: "the best real example of this kind of work that anyone can inspect",
    inspection: "examines the finished work itself",
    qualities: "whatever an expert in the field would check first",
    measured: false,
  },
};

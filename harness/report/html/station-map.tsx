/**
 * Stations in the order that the journey met them, with hand-offs as arcs beside them. Arcs on one line never cross a
 * station, however many there are and whatever cycles they form.
 */

import type { VNode } from "preact";
import { healthOf, sayPlanted, sayStation } from "../../findings/wording.ts";
import type { Handoff, Result, StationResult } from "../../model/result.ts";
import { isWeak, plantedIn } from "../digest.ts";
import { Bar, StrengthMeter, TONES } from "./parts.tsx";

/** The height of `.map-row` in the style sheet. */
const ROW_PX = 48;
const NODE_X_PX = 106;
const NODE_RADIUS_PX = 7;
const MAX_REACH_PX = 120;

export function StationMap({ result }: { result: Result }): VNode {
  const firstStep = (station: StationResult): number => {
    const index = result.steps.findIndex((step) => station.steps.includes(step.title));
    return index < 0 ? result.steps.length : index;
  };
  const stations = result.stations.toSorted((a, b) => firstStep(a) - firstStep(b));
  const centres = new Map(stations.map(({ name }, index) => [name, (index + 0.5) * ROW_PX]));
  return (
    <div class="card map">
      <div class="map-body">
        <svg
          class="arcs"
          width={NODE_X_PX + 14}
          height={stations.length * ROW_PX}
          role="img"
          aria-label="Writes that cross from one station to another"
        >
          <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto">
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {distinct(result.handoffs).map((handoff, index) => (
            <Arc key={index} handoff={handoff} centres={centres} />
          ))}
          {stations.map((station) => (
            <circle
              key={station.name}
              class={TONES[healthOf(station, result.findings)]}
              cx={NODE_X_PX}
              cy={centres.get(station.name)}
              r={NODE_RADIUS_PX}
            />
          ))}
        </svg>
        <div>
          {stations.map((station) => (
            <MapRow key={station.name} station={station} result={result} />
          ))}
        </div>
      </div>
      {result.handoffs.length > 0 && (
        <p class="legend">
          An arc leads from a station to one that the same step wrote to next. Solid: a trial made that write fail.
          Dashed: it was only seen. Point at a station to see its own.
        </p>
      )}
    </div>
  );
}

/** One arc for each pair of stations. It counts as tried only if it was tried at every step where it happened. */
function distinct(handoffs: readonly Handoff[]): Handoff[] {
  const triedFirst = handoffs.toSorted((a, b) => Number(b.tried) - Number(a.tried));
  return [...new Map(triedFirst.map((handoff) => [JSON.stringify([handoff.from, handoff.to]), handoff])).values()];
}

function Arc({ handoff, centres }: { handoff: Handoff; centres: Map<string, number> }): VNode | null {
  const from = centres.get(handoff.from);
  const to = centres.get(handoff.to);
  if (from === undefined || to === undefined) return null;
  const edge = NODE_X_PX - NODE_RADIUS_PX - 2;
  const bend = edge - MAX_REACH_PX * (1 - 0.72 ** (Math.abs(to - from) / ROW_PX));
  const path = `M${edge} ${from + 3} C${bend} ${from + 3} ${bend} ${to - 3} ${edge} ${to - 3}`;
  return (
    <path
      class={handoff.tried ? "arc tried" : "arc"}
      d={path}
      data-from={handoff.from}
      data-to={handoff.to}
      marker-end="url(#arrow)"
    >
      <title>{`${handoff.from} to ${handoff.to}, at “${handoff.step}”`}</title>
    </path>
  );
}

function MapRow({ station, result }: { station: StationResult; result: Result }): VNode {
  const verdict = sayStation(station, result.findings);
  const health = healthOf(station, result.findings);
  const planting = plantedIn({ stations: [station] });
  const showsLittle = health === "held" && isWeak(planting);
  return (
    <a class="map-row" data-station={station.name} href={`#station-${result.stations.indexOf(station) + 1}`}>
      <strong title={station.name}>{station.name}</strong>
      <span class="risk">
        <Bar share={station.risk} label="Risk" /> risk {station.risk.toFixed(2)}
      </span>
      <StrengthMeter strength={station.strength} />
      <span class={`verdict ${showsLittle ? "warn" : TONES[health]}`} title={verdict}>
        {verdict}
        {showsLittle && `; ${sayPlanted(planting)}`}
      </span>
    </a>
  );
}

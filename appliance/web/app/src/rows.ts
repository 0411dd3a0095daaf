// The board's content: a row for each skater, worked out afresh so that a corrected lap needs no special case.
import type { Knowledge } from "./knowledge";
import type { LapMessage, Person } from "./messages";

const KEEP_WITHOUT_LAPS_S = 15; // a skater out of view for part of their first lap keeps the row
const SHOW_FALL_S = 30;

export type TimedLap = LapMessage & { lap_time_s: number };

export interface Row {
  skater: number;
  name: string;
  pictureUrl: string | null;
  /** In crossing order. */
  laps: TimedLap[];
  bestS: number | null;
  /** The latest crossing, timed or not. */
  crossing: LapMessage | null;
  fell: boolean;
  /** Null when out of view, or when the page is not live. */
  now: Person | null;
}

/** In order of number, so that rows stay put under a coach's eye. */
export function rowsOf(known: Knowledge): Row[] {
  const practice = known.practice?.id;
  const nowS = known.status?.time_s ?? 0;
  const crossings = new Map<number, LapMessage[]>();
  for (const [skater, seenS] of known.seenAt) if (nowS - seenS < KEEP_WITHOUT_LAPS_S) crossings.set(skater, []);
  for (const lap of known.laps.values()) {
    if (lap.practice !== practice || lap.withdrawn) continue;
    if (!crossings.get(lap.skater)?.push(lap)) crossings.set(lap.skater, [lap]);
  }
  const falls = [...known.falls.values()].filter((fall) => fall.practice === practice);
  const people = known.peopleNow();
  return [...crossings]
    .sort(([a], [b]) => a - b)
    .map(([skater, own]) => {
      const crossing = own.sort((a, b) => a.crossed_s - b.crossed_s).at(-1) ?? null;
      const laps = own.filter((lap): lap is TimedLap => lap.lap_time_s !== null);
      const efforts = laps.filter(countsForBest).map((lap) => lap.lap_time_s);
      const picture = known.pictures.get(skater);
      const sinceS = Math.max(crossing?.crossed_s ?? -Infinity, nowS - SHOW_FALL_S);
      return {
        skater,
        name: crossing?.name ?? `Skater ${skater}`,
        pictureUrl: picture ? `api/practices/${practice}/skaters/${skater}/picture?revision=${picture}` : null,
        laps,
        bestS: efforts.length ? Math.min(...efforts) : null,
        crossing,
        fell: falls.some((fall) => fall.skater === skater && fall.time_s > sinceS),
        now: people?.find((person) => person.skater === skater) ?? null,
      };
    });
}

export function countsForBest(lap: TimedLap): boolean {
  return lap.quality !== "estimated" && !lap.easy;
}

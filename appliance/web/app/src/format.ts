// Numbers and colours as the board and the map show them.

const COLOURS = 10; // .colour-0 to .colour-9 in the style sheet
const KMH_PER_MPS = 3.6;

export const NOTHING = "–";

export function colourOf(skater: number): string {
  return `colour-${skater % COLOURS}`;
}

/** 9.31, or 1:02.50 from a minute on. */
export function lapTime(seconds: number): string {
  const hundredths = Math.round(seconds * 100);
  const rest = ((hundredths % 6000) / 100).toFixed(2);
  return hundredths < 6000 ? rest : `${Math.floor(hundredths / 6000)}:${rest.padStart(5, "0")}`;
}

export function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

export function kmh(speedMps: number): string {
  return (speedMps * KMH_PER_MPS).toFixed(0);
}

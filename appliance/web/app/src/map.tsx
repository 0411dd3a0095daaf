import { useEffect, useState } from "preact/hooks";
import { colourOf } from "./format";
import type { Person, TrackLayout } from "./messages";

const ICE_AROUND_TRACK_M = 7; // makes the standard track's rink 59 m by 30 m
const CORNER_M = 8.5;
const BESIDE_BOARD = "(orientation: landscape)"; // as in the style sheet

/** The rink from above: across the top of a tall screen, or on end beside the board. */
export function RinkMap({ track, people }: { track: TrackLayout; people: Person[] }) {
  const onEnd = useMedia(BESIDE_BOARD);
  const halfWidth = track.radius_m + ICE_AROUND_TRACK_M;
  const halfLength = track.straight_m / 2 + halfWidth;
  const [right, bottom] = onEnd ? [halfWidth, halfLength] : [halfLength, halfWidth];
  const bystandersFirst = [...people].sort(
    (a, b) => Number(b.role === "bystander") - Number(a.role === "bystander") || a.skater - b.skater,
  );
  return (
    <svg class="map" viewBox={`${-right - 0.3} ${-bottom - 0.3} ${2 * right + 0.6} ${2 * bottom + 0.6}`} role="img">
      <title>Rink map</title>
      {/* Inside this group, coordinates are those of the rink frame. */}
      <g transform={`rotate(${onEnd ? -90 : 0}) scale(1 -1)`}>
        <rect class="ice" x={-halfLength} y={-halfWidth} width={2 * halfLength} height={2 * halfWidth} rx={CORNER_M} />
        <rect
          class="centre"
          x={track.shift_m - track.straight_m / 2 - track.radius_m}
          y={-track.radius_m}
          width={track.straight_m + 2 * track.radius_m}
          height={2 * track.radius_m}
          rx={track.radius_m}
        />
        <line class="finish" x1={0} y1={-track.radius_m} x2={0} y2={-halfWidth} />
        {track.blocks_m.map(([x, y]) => (
          <circle key={`${x} ${y}`} class="block" cx={x} cy={y} r={0.28} />
        ))}
        {bystandersFirst.map((person) => (
          <Dot key={person.skater} person={person} onEnd={onEnd} />
        ))}
      </g>
    </svg>
  );
}

function Dot({ person, onEnd }: { person: Person; onEnd: boolean }) {
  if (person.x_m === null || person.y_m === null) return null;
  const style = { transform: `translate(${person.x_m}px, ${person.y_m}px)` };
  if (person.role === "bystander") return <circle class="dot bystander" style={style} r={0.65} />;
  return (
    <g class={`dot ${person.role} ${colourOf(person.skater)}`} style={style}>
      <circle r={1.35} />
      <text transform={`scale(1 -1) rotate(${onEnd ? 90 : 0}) scale(0.1)`}>{person.skater}</text>
    </g>
  );
}

function useMedia(query: string): boolean {
  const [matches, setMatches] = useState(() => matchMedia(query).matches);
  useEffect(() => {
    const media = matchMedia(query);
    const update = () => setMatches(media.matches);
    media.addEventListener("change", update);
    return () => media.removeEventListener("change", update);
  }, [query]);
  return matches;
}

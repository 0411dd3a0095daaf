import { colourOf, kmh, lapTime, NOTHING } from "./format";
import { countsForBest, type Row, type TimedLap } from "./rows";

const EARLIER_LAPS = 4;

/** The fewer the skaters, the larger their cards. */
function density(count: number): string {
  if (count <= 6) return "few";
  return count <= 14 ? "some" : "many";
}

export function Board({ rows, live }: { rows: Row[]; live: boolean }) {
  if (rows.length === 0) return <p class="empty">Skaters appear here once they are on the track.</p>;
  return (
    <ol class={`board ${density(rows.length)}`} aria-label="Skaters">
      {rows.map((row) => (
        <Card key={row.skater} row={row} live={live} />
      ))}
    </ol>
  );
}

function Card({ row, live }: { row: Row; live: boolean }) {
  const last = row.laps.at(-1);
  const speed = row.now?.speed_mps ?? null;
  return (
    <li class={`card ${colourOf(row.skater)} ${row.fell ? "fell" : ""}`} data-skater={row.skater} aria-label={row.name}>
      <div class="card-layout">
        <div class="picture">
          {row.pictureUrl && <img src={row.pictureUrl} alt="" />}
          <span class="number">{row.skater}</span>
        </div>
        <div class="who">
          <span class="name">{row.name}</span>
          <span class="activity">{activityOf(row, live)}</span>
          <span class="set">{setOf(row)}</span>
        </div>
        <div class="last">
          {last ? <Time key={last.id} lap={last} /> : <span class="time none">{NOTHING}</span>}
          <span class="kind">{last && kindOf(last, row)}</span>
        </div>
        <div class="earlier">
          {row.laps
            .slice(-1 - EARLIER_LAPS, -1)
            .reverse()
            .map((lap) => (
              <Time key={lap.id} lap={lap} />
            ))}
        </div>
        <dl class="figures">
          <Figure name="count" label="laps" value={String(row.laps.length)} />
          <Figure name="best" label="best" value={row.bestS === null ? NOTHING : lapTime(row.bestS)} />
          <Figure name="speed" label="km/h" value={speed === null ? NOTHING : kmh(speed)} />
        </dl>
      </div>
    </li>
  );
}

function Figure({ name, label, value }: { name: string; label: string; value: string }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd class={name}>{value}</dd>
    </div>
  );
}

/** An estimate is marked with a tilde and an easy lap is in brackets, so neither depends on colour. */
function Time({ lap }: { lap: TimedLap }) {
  const time = `${lap.quality === "estimated" ? "~" : ""}${lapTime(lap.lap_time_s)}`;
  return (
    <span class={`time ${countsForBest(lap) ? "" : "aside"}`} data-lap={lap.id}>
      {lap.easy ? `(${time})` : time}
    </span>
  );
}

function kindOf(lap: TimedLap, row: Row): string {
  if (lap.quality === "estimated") return "estimated";
  if (lap.easy) return "easy";
  return row.laps.length > 1 && lap.lap_time_s === row.bestS ? "★ best" : "";
}

function setOf({ crossing }: Row): string {
  if (!crossing) return "";
  return crossing.set_time_s === null ? `Set ${crossing.set}` : `Set ${crossing.set} · ${lapTime(crossing.set_time_s)}`;
}

function activityOf(row: Row, live: boolean): string {
  if (row.fell) return "Fell";
  if (row.now) return row.now.role === "resting" ? "Resting" : "";
  return live ? "Out of view" : "";
}

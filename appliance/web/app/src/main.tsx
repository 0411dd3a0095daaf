import { render } from "preact";
import { Board } from "./board";
import { conditionOf } from "./condition";
import { clock } from "./format";
import { Knowledge } from "./knowledge";
import { stayConnected } from "./link";
import { RinkMap } from "./map";
import { rowsOf } from "./rows";

const AGEING_MS = 250; // silence changes the page too

function Page({ known }: { known: Knowledge }) {
  const { tone, label, advice } = conditionOf(known);
  const people = known.peopleNow();
  const track = known.practice?.track;
  return (
    <>
      <header>
        <h1>Rinkside</h1>
        <span class="box">{known.box}</span>
        <span class="clock">{known.status && clock(known.status.time_s)}</span>
        <span class={`condition ${tone}`} role="status">
          {label}
        </span>
      </header>
      <p class={`advice ${tone}`} role="status">
        {advice}
      </p>
      <main class={people ? "" : "stale"}>
        {track && <RinkMap track={track} people={people ?? []} />}
        <Board rows={rowsOf(known)} live={people !== null} />
      </main>
    </>
  );
}

const known = new Knowledge();
let drawing = false;

/** Draw once for a burst of messages. */
function changed(): void {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    render(<Page known={known} />, document.body);
  });
}

setInterval(changed, AGEING_MS);
void stayConnected(known, changed);

// Keeps the page's knowledge current: MQTT for what happens, HTTP for what was missed.
import mqtt, { type MqttClient } from "mqtt";
import { isWithin, type Knowledge } from "./knowledge";
import type { PracticeMessage, Snapshot } from "./messages";

const RETRY_MS = 1000;
const SILENCE_MS = 4000; // a woken tablet can hold a dead socket that claims to be open
const FETCH_TIMEOUT_MS = 4000;

/** Runs for as long as the page does. While the broker is away, each retry still brings the stored laps. */
export async function stayConnected(known: Knowledge, changed: () => void): Promise<never> {
  for (;;) {
    const snapshot = await refresh(known, changed);
    if (snapshot) await listen(snapshot, known, changed);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function refresh(known: Knowledge, changed: () => void): Promise<Snapshot | null> {
  let snapshot: Snapshot | null = null;
  try {
    const response = await fetch("api/practice", { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    if (response.ok) snapshot = await response.json();
  } catch {
    // The notice says that the box is out of reach.
  }
  known.reachable = snapshot !== null;
  if (snapshot) known.addSnapshot(snapshot);
  changed();
  return snapshot;
}

/** Listen until the connection closes, the box falls silent, or the page cannot get what it missed. */
async function listen({ topic_root: root }: Snapshot, known: Knowledge, changed: () => void): Promise<void> {
  const url = new URL("mqtt", location.href);
  url.protocol = location.protocol.replace("http", "ws");
  const client = mqtt.connect(url.href, { reconnectPeriod: 0, timerVariant: "native" });
  let heardAtMs = Date.now();
  let watchdog = 0;
  await new Promise<void>((hangUp) => {
    const catchUp = async () => (await refresh(known, changed)) ?? hangUp();
    watchdog = window.setInterval(() => isWithin(heardAtMs, SILENCE_MS) || hangUp(), 250);
    client.on("close", hangUp);
    client.on("error", () => hangUp());
    // History is fetched after subscribing, so that no lap falls between the two.
    client.on("connect", () => subscribe(client, root).then(catchUp, () => hangUp()));
    client.on("message", (topic, payload, { retain }) => {
      if (!topic.startsWith(root) || payload.length === 0) return;
      const name = topic.slice(root.length);
      if (name === "status" && retain) return; // of unknown age; the next is a second away
      if (name === "status") {
        heardAtMs = Date.now();
        known.brokerFailed = false;
      }
      if (!accept(known, name, payload.toString())) void catchUp();
      changed();
    });
  });
  clearInterval(watchdog);
  client.removeAllListeners("message").end(true);
  if (known.availability === "running") known.availability = null;
  await refresh(known, () => {}); // tells a missing broker from a missing box
  known.brokerFailed = true;
  changed();
}

function subscribe(client: MqttClient, root: string): Promise<unknown> {
  return client.subscribeAsync({
    [`${root}practice`]: { qos: 1 },
    [`${root}availability`]: { qos: 1 },
    [`${root}lap`]: { qos: 1 },
    [`${root}fall`]: { qos: 1 },
    [`${root}status`]: { qos: 0 },
    [`${root}live`]: { qos: 0 },
  });
}

/** Take in one message. False means that it announces another practice, which the box must confirm. */
function accept(known: Knowledge, name: string, json: string): boolean {
  const payload = JSON.parse(json);
  if (name === "lap") known.addLap(payload);
  else if (name === "fall") known.addFall(payload);
  else if (name === "live") known.addLive(payload);
  else if (name === "status") known.addStatus(payload);
  else if (name === "availability") known.availability = payload.state;
  else if (name === "practice") {
    const practice: PracticeMessage = payload;
    if (practice.id !== known.practice?.id) return false;
    known.practice = practice;
  }
  return true;
}

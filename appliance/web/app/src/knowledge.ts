// What the page knows. Messages may come twice, late or out of order; the result is the same.
import type {
  AvailabilityMessage,
  FallMessage,
  LapMessage,
  LiveMessage,
  Person,
  PracticeMessage,
  Snapshot,
  StatusMessage,
} from "./messages";

const LIVE_FOR_MS = 1000; // ten messages missed
const STATUS_FOR_MS = 3500; // three missed

export class Knowledge {
  box = "";
  practice: PracticeMessage | null = null;
  status: StatusMessage | null = null;
  availability: AvailabilityMessage["state"] | null = null;
  /** Whether the box answered over HTTP when last asked; null until then. */
  reachable: boolean | null = null;
  /** Whether the last attempt to listen to the broker failed. */
  brokerFailed = false;
  readonly laps = new Map<string, LapMessage>();
  readonly falls = new Map<string, FallMessage>();
  /** Picture revisions by skater. */
  readonly pictures = new Map<number, number>();
  /** When each skater was last in view, in the practice's seconds. */
  readonly seenAt = new Map<number, number>();
  private people: Person[] = [];
  private liveAtMs = -Infinity;
  private statusAtMs = -Infinity;
  private droppedAtMs = -Infinity;

  /** Only the box itself says which practice is on: the broker may still retain an earlier one. */
  addSnapshot(snapshot: Snapshot): void {
    if (snapshot.practice.id !== this.practice?.id) this.begin(snapshot.practice);
    if (snapshot.practice.track) this.practice = snapshot.practice;
    this.box = snapshot.box;
    if (!this.hearsBox()) this.status = snapshot.status;
    for (const lap of snapshot.laps) this.addLap(lap);
    for (const fall of snapshot.falls) this.addFall(fall);
    for (const [skater, revision] of Object.entries(snapshot.pictures)) this.addPicture(Number(skater), revision);
  }

  addLap(lap: LapMessage): void {
    if (lap.revision > (this.laps.get(lap.id)?.revision ?? 0)) this.laps.set(lap.id, lap);
  }

  addFall(fall: FallMessage): void {
    this.falls.set(fall.id, fall);
  }

  addLive(live: LiveMessage): void {
    if (live.practice !== this.practice?.id) return;
    this.people = live.people;
    this.liveAtMs = Date.now();
    for (const person of live.people) {
      if (person.role !== "bystander") this.seenAt.set(person.skater, live.time_s);
      if (person.picture !== null) this.addPicture(person.skater, person.picture);
    }
  }

  addStatus(status: StatusMessage): void {
    if (status.practice !== this.practice?.id) return;
    if (this.status && status.source.dropped > this.status.source.dropped) this.droppedAtMs = Date.now();
    this.status = status;
    this.statusAtMs = Date.now();
    this.availability = "running"; // even if the will of an earlier connection came late
  }

  isDroppingFrames(): boolean {
    return isWithin(this.droppedAtMs, STATUS_FOR_MS);
  }

  /** Whether the box's heartbeat is arriving. */
  hearsBox(): boolean {
    return this.availability === "running" && isWithin(this.statusAtMs, STATUS_FOR_MS);
  }

  /** Everybody in view, or null if that is not known for this very moment. */
  peopleNow(): Person[] | null {
    const following = this.status?.state === "tracking" || this.status?.state === "lost";
    return following && this.hearsBox() && isWithin(this.liveAtMs, LIVE_FOR_MS) ? this.people : null;
  }

  private addPicture(skater: number, revision: number): void {
    this.pictures.set(skater, Math.max(revision, this.pictures.get(skater) ?? 0));
  }

  private begin(practice: PracticeMessage): void {
    this.practice = practice;
    this.liveAtMs = this.statusAtMs = -Infinity;
    this.pictures.clear();
    this.seenAt.clear();
    for (const records of [this.laps, this.falls]) {
      for (const [id, record] of records) if (record.practice !== practice.id) records.delete(id);
    }
  }
}

/** By the wall clock, because the monotonic one stands still while a tablet sleeps. */
export function isWithin(thenMs: number, spanMs: number): boolean {
  return Math.abs(Date.now() - thenMs) < spanMs;
}

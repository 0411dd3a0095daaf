// Written by `make generated` from the box's models. Change those, not this file.

export interface AthleteEntry {
  id: number;
  name: string;
  group: string | null;
  target_s: number | null;
}

export interface AvailabilityMessage {
  state: "running" | "stopped" | "lost";
}

export interface BoxFacts {
  name: string;
  health: HealthMessage;
  settings_problems: string[];
  fleet: string | null;
  fleet_laps: boolean;
  card: boolean;
}

export interface ChangedMessage {
  what: "roster" | "history" | "everything";
}

export interface CheckedMarks {
  drawing: TrackDrawing;
  fault: string | null;
  errors_cm: Record<string, number | null>;
  error_cm: number | null;
  bad: string | null;
}

export interface Curve {
  entry: Spot | null;
  apex: Spot | null;
  exit: Spot | null;
}

export interface FallMessage {
  practice: string;
  id: string;
  skater: number;
  time_s: number;
  x_m: number;
  y_m: number;
}

export interface Fault {
  part: "camera" | "calibration" | "box";
  code: string;
  message: string;
}

export interface Halves {
  ended_s: number[];
  mean_mps: number[];
}

export interface HealthMessage {
  sent_at: string;
  version: string;
  camera: string;
  fps: number;
  temperature_c: number | null;
  throttling: "none" | "heat" | "power" | null;
  disk_free_mb: number;
  disk_total_mb: number;
  faults: string[];
}

export interface History {
  practices: PracticeEntry[];
  more: boolean;
}

export interface Imported {
  added: number;
  updated: number;
  unchanged: number;
}

export interface Invitation {
  code: string;
  url: string;
  qr: string;
}

export interface Invitations {
  lan: boolean;
  viewer: Invitation;
  coach: Invitation;
}

export interface LandmarkName {
  key: string;
  name: string;
  main: boolean;
  place_m: [number, number];
}

export interface LapDetail {
  lap: LapMessage;
  profile: Profile | null;
}

export interface LapMessage {
  practice: string;
  id: string;
  revision: number;
  skater: number;
  name: string | null;
  lap: number;
  crossed_s: number;
  lap_time_s: number | null;
  mean_speed_mps: number | null;
  top_speed_mps: number | null;
  quality: "start" | "measured" | "estimated" | "edited";
  withdrawn: boolean;
  deleted: boolean;
  set: number;
  easy: boolean;
  set_time_s: number | null;
  split_s: number | null;
  distance_m: number | null;
  apex_m: number | null;
  clockwise: boolean;
}

export interface LiveMessage {
  practice: string | null;
  time_s: number;
  people: Person[];
}

export interface MqttLogin {
  port: number;
  username: string;
  password: string;
}

export interface Paired {
  role: "unpaired" | "viewer" | "coach";
  mqtt: MqttLogin | null;
  token: string;
}

export interface Person {
  skater: number;
  role: "skating" | "resting" | "bystander";
  x_m: number | null;
  y_m: number | null;
  speed_mps: number | null;
  heading_rad: number | null;
}

export interface PracticeEntry {
  number: number;
  id: string;
  started_at: string;
  date_trusted: boolean;
  duration_s: number;
  skaters: number;
  laps: number;
}

export interface PracticeMessage {
  id: string | null;
  state: "none" | "running" | "paused" | "ended";
  started_at: string | null;
  track: TrackLayout | null;
  undo: string | null;
}

export interface Profile {
  along_m: number[];
  time_s: number[];
  x_m: (number | null)[];
  y_m: (number | null)[];
  speed_mps: (number | null)[];
  heading_rad: (number | null)[];
  curves: [Curve, Curve];
}

export interface RaceDetail {
  race: RaceMessage;
  halves: Halves[];
}

export interface RaceMessage {
  practice: string;
  number: number;
  revision: number;
  state: "armed" | "running" | "finished" | "cancelled";
  distance_m: number | null;
  laps: number;
  started_s: number | null;
  entrants: Racer[];
  more: number;
}

export interface Racer {
  team: number[];
  name: string | null;
  skater: number;
  place: number;
  state: "racing" | "finished" | "out";
  laps_to_go: number;
  gap_s: number | null;
  last_lap_s: number | null;
  last_half_mps: number | null;
  predicted_s: number | null;
  predicted_place: number | null;
  finished_s: number | null;
  estimated: boolean;
}

export interface Roster {
  athletes: AthleteEntry[];
}

export interface Session {
  role: "unpaired" | "viewer" | "coach";
  mqtt: MqttLogin | null;
}

export interface SetupState {
  state: "waiting" | "learning" | "needs_taps" | "laps_only" | "ready";
  origin: "learned" | "memory" | "coach" | null;
  summary: string;
  advice: string[];
  error_cm: number | null;
  lap_m: number;
  sizes_m: number[];
  asked_m: number[];
  moving: boolean;
  picture: ShownPicture | null;
  landmarks: LandmarkName[];
  file: string | null;
  busy: boolean;
}

export interface ShownPicture {
  id: string;
  width: number;
  height: number;
  drawing: TrackDrawing | null;
  taps: Tap[];
  centre_line: [[number, number], [number, number]] | null;
}

export interface SkaterMessage {
  practice: string;
  skater: number;
  revision: number;
  athlete: number | null;
  name: string | null;
  group: string | null;
  target_s: number | null;
  picture: number | null;
  suggestion: number | null;
  look_alike: boolean;
  merged_into: number | null;
}

export interface Snapshot {
  box: string;
  topic_root: string;
  practice: PracticeMessage;
  status: StatusMessage;
  skaters: SkaterMessage[];
  laps: LapMessage[];
  falls: FallMessage[];
  races: RaceMessage[];
}

export interface SourceHealth {
  state: "waiting" | "ok" | "no_signal" | "ended";
  message: string;
  fps: number;
  dropped: number;
  lag_s: number;
}

export interface Spot {
  speed_mps: number;
  from_blocks_m: number;
}

export interface StatusMessage {
  practice: string | null;
  state: "waiting" | "learning" | "catching_up" | "tracking" | "lost" | "ended";
  time_s: number;
  calibrated: boolean;
  source: SourceHealth;
  pending: number;
  faults: Fault[];
  replay_from_s: number | null;
  date_trusted: boolean;
  version: string;
  update: UpdateReport | null;
}

export interface Tap {
  landmark: string;
  pixel: [number, number];
}

export interface TrackDrawing {
  lines: [number, number][][];
  blocks: [number, number][];
  finish: [[number, number], [number, number]] | null;
}

export interface TrackLayout {
  radius_m: number;
  straight_m: number;
  shift_m: number;
  blocks_m: [number, number][];
}

export interface Trend {
  athlete: AthleteEntry;
  visits: Visit[];
}

export interface UpdateReport {
  outcome: "off" | "unreachable" | "current" | "waiting" | "installing" | "updated" | "refused" | "failed";
  message: string;
  channel: string;
  checked_at: string | null;
  rolled_back: string | null;
}

export interface Visit {
  laps: number;
  counted: number;
  best_s: number | null;
  mean_s: number | null;
  top_speed_mps: number | null;
  distance_m: number | null;
  practice: string;
  started_at: string;
  date_trusted: boolean;
  skater: number;
  lap_m: number | null;
}

export interface ArmRace {
  distance_m?: number | null;
  laps?: number | null;
  teams?: Team[];
}

export interface AthleteAddress {
  athlete: number;
}

export interface AthleteCommand {
  athlete: number;
}

export interface AthleteDetails {
  name: string;
  group?: string | null;
  target_s?: number | null;
}

export interface AthleteSheet {
  decimal?: "point" | "comma";
  athlete: number;
}

export type Command = undefined;

export interface EditAthlete {
  name: string;
  group?: string | null;
  target_s?: number | null;
  athlete: number;
}

export interface LapAddress {
  practice: string;
  lap: string;
}

export interface LapCommand {
  practice: string;
  lap: string;
}

export interface Marks {
  picture: string;
  taps?: Tap[];
  lap_m?: number | null;
  finish?: [[number, number], [number, number]] | null;
}

export interface Merge {
  practice: string;
  skater: number;
  into: number;
}

export interface NameSkaters {
  practice: string;
  names: Naming[];
}

export interface Naming {
  skater: number;
  athlete?: number | null;
  name?: string | null;
}

export interface Page {
  before?: number | null;
  limit?: number;
}

export interface PairingCode {
  code: string;
}

export interface PictureAddress {
  practice: string;
  skater: number;
  revision?: number | null;
}

export interface PictureName {
  picture: string;
}

export interface PracticeAddress {
  practice: string;
}

export interface PracticeCommand {
  practice: string;
}

export interface PracticeSheet {
  decimal?: "point" | "comma";
  practice: string;
}

export interface RaceAddress {
  practice: string;
  number: number;
}

export interface RaceCommand {
  practice: string;
  number: number;
}

export interface Reassign {
  practice: string;
  lap: string;
  skater: number;
}

export interface RosterFile {
  code_page?: "cp1250" | "cp1251" | "cp1252" | "cp1254" | "cp1257" | "cp932" | "cp936" | "cp949" | "cp950" | null;
}

export interface SetDate {
  now: string;
}

export interface SetGroup {
  practice: string;
  skaters: number[];
  group: string | null;
}

export interface SetTarget {
  practice: string;
  skaters: number[];
  target_s: number | null;
}

export interface SetupLook {
  show?: "usual" | "live" | "empty";
}

export interface SkaterCommand {
  practice: string;
  skater: number;
}

export interface Swap {
  practice: string;
  skater: number;
  other: number;
  from_lap?: string | null;
}

export interface Team {
  skaters: number[];
  name?: string | null;
}

export interface TrackChoice {
  lap_m: number;
}

export interface UsedMarks {
  picture: string;
  taps?: Tap[];
  lap_m?: number | null;
  finish?: [[number, number], [number, number]] | null;
}

export interface Topics {
  lap: LapMessage;
  fall: FallMessage;
  skater: SkaterMessage;
  live: LiveMessage;
  status: StatusMessage;
  practice: PracticeMessage;
  race: RaceMessage;
  changed: ChangedMessage;
  availability: AvailabilityMessage;
}

export interface Reads {
  "/api/session": [request: undefined, answer: Session];
  "/api/codes": [request: undefined, answer: Invitations];
  "/api/practice": [request: undefined, answer: Snapshot];
  "/api/practices": [request: Page, answer: History];
  "/api/practices/{practice}": [request: PracticeAddress, answer: Snapshot];
  "/api/practices/{practice}/laps/{lap}": [request: LapAddress, answer: LapDetail];
  "/api/practices/{practice}/races/{number}": [request: RaceAddress, answer: RaceDetail];
  "/api/athletes": [request: undefined, answer: Roster];
  "/api/athletes/{athlete}": [request: AthleteAddress, answer: Trend];
  "/api/box": [request: undefined, answer: BoxFacts];
  "/api/setup": [request: SetupLook, answer: SetupState];
}

export interface Posts {
  "/api/pair": [request: PairingCode, answer: Paired];
  "/api/unpair": [request: undefined, answer: undefined];
  "/api/setup/check": [request: Marks, answer: CheckedMarks];
}

export interface Commands {
  "/api/codes/change": [request: Command, answer: Invitations];
  "/api/practice/start": [request: Command, answer: undefined];
  "/api/practices/{practice}/pause": [request: PracticeCommand, answer: undefined];
  "/api/practices/{practice}/resume": [request: PracticeCommand, answer: undefined];
  "/api/practices/{practice}/end": [request: PracticeCommand, answer: undefined];
  "/api/practices/{practice}/discard": [request: PracticeCommand, answer: undefined];
  "/api/date": [request: SetDate, answer: undefined];
  "/api/practices/{practice}/names": [request: NameSkaters, answer: undefined];
  "/api/practices/{practice}/group": [request: SetGroup, answer: undefined];
  "/api/practices/{practice}/target": [request: SetTarget, answer: undefined];
  "/api/practices/{practice}/laps/{lap}/reassign": [request: Reassign, answer: undefined];
  "/api/practices/{practice}/laps/{lap}/delete": [request: LapCommand, answer: undefined];
  "/api/practices/{practice}/laps/{lap}/restore": [request: LapCommand, answer: undefined];
  "/api/practices/{practice}/skaters/{skater}/merge": [request: Merge, answer: undefined];
  "/api/practices/{practice}/skaters/{skater}/swap": [request: Swap, answer: undefined];
  "/api/practices/{practice}/undo": [request: PracticeCommand, answer: undefined];
  "/api/practices/{practice}/skaters/{skater}/delete": [request: SkaterCommand, answer: undefined];
  "/api/races": [request: ArmRace, answer: undefined];
  "/api/practices/{practice}/races/{number}/finish": [request: RaceCommand, answer: undefined];
  "/api/practices/{practice}/races/{number}/cancel": [request: RaceCommand, answer: undefined];
  "/api/athletes": [request: AthleteDetails, answer: AthleteEntry];
  "/api/athletes/{athlete}": [request: EditAthlete, answer: AthleteEntry];
  "/api/athletes/{athlete}/delete": [request: AthleteCommand, answer: undefined];
  "/api/setup/marks": [request: UsedMarks, answer: undefined];
  "/api/setup/track": [request: TrackChoice, answer: undefined];
  "/api/setup/file": [request: Command, answer: undefined];
}

export interface Downloads {
  "/api/practices/{practice}/skaters/{skater}/picture": [request: PictureAddress, answer: undefined];
  "/api/practices/{practice}/laps.csv": [request: PracticeSheet, answer: undefined];
  "/api/practices/{practice}/report.html": [request: PracticeAddress, answer: undefined];
  "/api/backup": [request: undefined, answer: undefined];
  "/api/athletes/{athlete}/history.csv": [request: AthleteSheet, answer: undefined];
  "/api/practices/{practice}/laps/{lap}/video.mp4": [request: LapAddress, answer: undefined];
  "/api/practices/{practice}/laps/{lap}/case.zip": [request: LapAddress, answer: undefined];
  "/api/box/card": [request: undefined, answer: undefined];
  "/api/setup/pictures/{picture}": [request: PictureName, answer: undefined];
}

export interface Uploads {
  "/api/restore": [request: undefined, answer: undefined];
  "/api/roster": [request: RosterFile, answer: Imported];
}

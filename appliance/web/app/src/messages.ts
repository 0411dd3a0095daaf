// The payloads of appliance/mqtt/messages.py. A test holds the fields of the two files together.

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
  set: number;
  easy: boolean;
  set_time_s: number | null;
}

export interface FallMessage {
  practice: string;
  id: string;
  skater: number;
  time_s: number;
  x_m: number;
  y_m: number;
}

export interface Person {
  skater: number;
  role: "skating" | "resting" | "bystander";
  x_m: number | null;
  y_m: number | null;
  speed_mps: number | null;
  heading_rad: number | null;
  picture: number | null;
}

export interface LiveMessage {
  practice: string;
  time_s: number;
  people: Person[];
}

export interface SourceHealth {
  state: string;
  message: string;
  fps: number;
  dropped: number;
  lag_s: number;
}

export interface StatusMessage {
  practice: string;
  state: "waiting" | "learning" | "catching_up" | "tracking" | "lost" | "ended";
  time_s: number;
  calibrated: boolean;
  source: SourceHealth;
  pending: number;
}

export interface TrackLayout {
  radius_m: number;
  straight_m: number;
  shift_m: number;
  blocks_m: [number, number][];
}

export interface PracticeMessage {
  id: string;
  started_at: string;
  track: TrackLayout | null;
}

export interface AvailabilityMessage {
  state: "running" | "stopped" | "lost";
}

export interface Snapshot {
  box: string;
  topic_root: string;
  practice: PracticeMessage;
  status: StatusMessage;
  laps: LapMessage[];
  falls: FallMessage[];
  pictures: Record<string, number>;
}

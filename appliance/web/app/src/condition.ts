// How things stand, in a coach's words.
import type { Knowledge } from "./knowledge";
import type { StatusMessage } from "./messages";

export interface Condition {
  tone: "live" | "busy" | "fault";
  label: string;
  advice?: string;
}

const CONNECTING: Condition = { tone: "busy", label: "Connecting" };

const BY_STATE: Record<Exclude<StatusMessage["state"], "tracking">, Condition> = {
  waiting: { tone: "busy", label: "Starting", advice: "Waiting for the first picture." },
  learning: { tone: "busy", label: "Learning the rink", advice: "Laps skated meanwhile will appear in a moment." },
  catching_up: {
    tone: "busy",
    label: "Catching up",
    advice: "Laps arrive late until the box is level with the camera.",
  },
  lost: {
    tone: "fault",
    label: "Rink not found",
    advice: "The box does not recognise the view. Point the camera at the track.",
  },
  ended: { tone: "busy", label: "Ended", advice: "The video has ended. These are its final times." },
};

export function conditionOf(known: Knowledge): Condition {
  const { status } = known;
  if (known.hearsBox() && status) return conditionOfBox(known, status);
  if (known.availability === "stopped" && (known.reachable === false || status?.state === "ended")) {
    return { tone: "busy", label: "Stopped", advice: "The box was stopped. These are its last times." };
  }
  if (known.reachable && known.brokerFailed) {
    const advice = "Nothing is coming through the MQTT broker. Laps are still timed, and appear here a little late.";
    return { tone: "fault", label: "Not live", advice };
  }
  if (known.reachable === false || known.availability === "lost") {
    return { tone: "fault", label: "Not live", advice: "No contact with the box. These times may be out of date." };
  }
  return CONNECTING;
}

function conditionOfBox(known: Knowledge, status: StatusMessage): Condition {
  if (status.source.state === "waiting" || status.source.state === "no_signal") {
    return { tone: "fault", label: "No picture", advice: status.source.message };
  }
  if (status.state !== "tracking") return BY_STATE[status.state];
  if (!known.peopleNow()) return { tone: "busy", label: "Not live" };
  if (known.isDroppingFrames()) return { tone: "live", label: "Live", advice: status.source.message };
  if (!status.calibrated) {
    return {
      tone: "live",
      label: "Live",
      advice: "No laps are timed, because the box was started without a calibration.",
    };
  }
  return { tone: "live", label: "Live" };
}

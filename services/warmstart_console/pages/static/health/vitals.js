// The readings of /v1/health since the tab was opened, and what they amount to.

import { ApiError, get } from "../app/api.js";
import { counted } from "../parts/format.js";

const KEPT = 150;

/** A lag above this is more than the batches in hand. */
const BEHIND = 10_000;
/** The share of Redis's memory at which the service stops taking events. */
const FULL = 0.85;
const NEARLY_FULL = 0.75;
const RECENT_SECONDS = 60;

/** Those that were taken while Kafka and Redis answered, the oldest first. */
export const readings = [];
let trouble = null;

/** Take a reading, and return the HTTP status. */
export async function checkVitals() {
  try {
    const reading = await get("health");
    trouble = reading.problem && { label: "Unavailable", advice: reading.problem };
    const measured = Object.keys(reading.logged).length > 0;
    if (measured && reading.time > (readings.at(-1)?.time ?? 0)) readings.push(reading);
    if (readings.length > KEPT) readings.shift();
    return 200;
  } catch (failure) {
    if (!(failure instanceof ApiError)) throw failure;
    const advice = "What you see may be out of date. Check that Warmstart is running.";
    trouble = [401, 403].includes(failure.status) ? null : { label: "Not answering", advice };
    return failure.status;
  }
}

/** The worst that is true now, as `{ tone, label, advice }`. */
export function condition() {
  const now = readings.at(-1);
  const state = (tone, label, advice) => ({ tone, label, advice });
  if (trouble) return { tone: "bad", ...trouble };
  if (!now) return state("plain", "Checking", "The first reading is on its way.");
  if (now.memory > FULL) {
    return state("bad", "Redis is full", "New events are refused until its maxmemory is raised.");
  }
  if (totalLag(now) > BEHIND) {
    return state("warn", "Behind", `${counted(totalLag(now), "event")} wait to be applied.`);
  }
  if (now.memory > NEARLY_FULL)
    return state("warn", "Redis is filling", "Raise its maxmemory soon.");
  const earlier = readings.find((reading) => reading.time >= now.time - RECENT_SECONDS);
  if (now.logged["dead-letters"] > earlier.logged["dead-letters"]) {
    return state("warn", "New dead letters", "Events were refused in the last minute.");
  }
  return state("good", "Healthy", "The log and Redis answer, and the workers keep up.");
}

export function totalLag(reading) {
  return Object.values(reading.lag).reduce((sum, lag) => sum + lag, 0);
}

/** Events a second on a topic, up to each reading from the one before. The first has none. */
export function rates(topic) {
  return readings.map((now, at) => {
    const before = readings[at - 1];
    if (!before) return null;
    return Math.max(0, now.logged[topic] - before.logged[topic]) / (now.time - before.time);
  });
}

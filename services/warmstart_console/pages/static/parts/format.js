// How figures are written. One that is missing is a dash.

const MISSING = "–";

function written(options) {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (Number.isFinite(value) ? format(value).replace("-", "−") : MISSING);
}

const THREE_PLACES = { minimumFractionDigits: 3, maximumFractionDigits: 3 };

export const count = written({ maximumFractionDigits: 0 });
export const brief = written({ maximumFractionDigits: 1 });
export const tenths = written({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const exact = written({ maximumFractionDigits: 6 });
export const compact = written({ notation: "compact", maximumSignificantDigits: 3 });
export const decimal = written(THREE_PLACES);
export const signed = written({ ...THREE_PLACES, signDisplay: "exceptZero" });
export const percent = written({ style: "percent" });
export const change = written({ style: "percent", signDisplay: "exceptZero" });

export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ["second", 1];
  return written({ style: "unit", unit, unitDisplay: "long" })(seconds / size);
}

export function moment(seconds) {
  const style = { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" };
  return new Date(seconds * 1000).toLocaleString("en", style);
}
